/* The programs behind the profiles of waits, and their table of open ones. */
#pragma once

#include "capture/capture.h"

struct draft;

/* Before loading: chooses the programs, and sizes the table. */
void hooks_configure(struct draft *draft);
bool hooks_attach(struct capture *capture, GError **error);

/* Once the first window has begun: enters the threads that are asleep already. */
bool hooks_enter_sleepers(struct capture *capture, GError **error);

/*
 * After a swap: gives the retired side its part of each open wait. Sets `raced` if a wait was
 * ending at that moment, so that a program may still be writing to that side.
 */
bool hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error);

/* Adds the runs that the kernel skipped to the profiles' accounts. */
void hooks_account(const struct capture *capture, struct account *accounts);
