/* The programs behind the profiles of waits, and their table of open ones. */
#pragma once

#include "events/request.h"

struct capture;
struct skeleton;

/* Before loading: chooses the programs, and sizes the table. */
void wait_hooks_configure(struct skeleton *skeleton);
bool wait_hooks_attach(struct capture *capture, GError **error);

/* Once the first window has begun: enters the threads that are asleep already. */
bool wait_hooks_enter_sleepers(struct capture *capture, GError **error);

/* Before a swap: makes open waits of the timed ones that have become long. */
bool wait_hooks_open_long_waits(struct capture *capture, int64_t window_start, GError **error);

/*
 * After a swap: gives the retired side its part of each open wait. Sets `raced` if a wait was
 * ending at that moment, so that a program may still be writing to that side.
 */
bool wait_hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error);

/* Adds the runs that the kernel skipped to the profiles' statistics. */
void wait_hooks_read_stats(const struct capture *capture, struct event_stats *stats);
