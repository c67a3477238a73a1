/* The programs behind the `memory` profile, and its table of sampled pages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct capture;
struct skeleton;

void memory_hooks_configure(struct skeleton *skeleton);
bool memory_hooks_attach(struct capture *capture, GError **error);

/* After a swap: counts the retired side's pages that are still held. `raced` is as for waits. */
bool memory_hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error);

/* Adds the runs that the kernel skipped to the profile's statistics. */
struct event_stats;
void memory_hooks_read_stats(const struct capture *capture, struct event_stats *stats);
