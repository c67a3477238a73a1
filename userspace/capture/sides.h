/*
 * The exact cut. The programs count on one side while the other is clean or waits to be written.
 * Each side's phase is kept in the maps, so a cut can be finished by whoever comes next.
 */
#pragma once

#include "summary/snapshot.h"

struct capture;

/* Starts the first window. */
bool sides_begin(struct capture *capture, GError **error);

/* Finishes a swap or a cleaning that was broken off, as by a kill. */
bool sides_recover(struct capture *capture, GError **error);

/* Of the window that is being counted, by the wall clock. */
int64_t sides_window_start(const struct capture *capture);

/* Whether a table of the active side is so full that it is time for a cut. */
bool sides_are_filling(const struct capture *capture);

/* Whether a window has been cut but not yet cleaned away. While one has, sides cannot swap. */
bool sides_have_retired(const struct capture *capture);

/* Ends the window, and starts the next. When it returns, nothing writes to the retired side. */
bool sides_swap(struct capture *capture, GError **error);

/* Returns when the programs that are running now have finished. */
bool sides_await_programs(const struct capture *capture, GError **error);

/* Maps the active or the retired side. Only while it is open does it add to the resident set. */
struct snapshot *sides_snapshot(const struct capture *capture, bool active, GError **error);
void sides_close_snapshot(struct snapshot *snapshot);

typedef struct snapshot snapshot_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot_t, sides_close_snapshot)

/* Once the retired side's window is safe elsewhere, makes that side ready for reuse. */
bool sides_clean(struct capture *capture, const struct snapshot *retired, GError **error);
