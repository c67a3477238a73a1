/*
 * What every resident command is built on: a running capture, the indexing that goes on beside it,
 * and the one function that cuts a window. Commands differ in when they cut and where it goes.
 */
#pragma once

#include "capture/pin.h"
#include "events/request.h"
#include "index/cache.h"
#include "summary/summary.h"

#include <sys/signalfd.h>

typedef struct loop loop_t;

/* Loads and attaches a capture, counts nothing, and removes it again. */
bool loop_try(struct request *request, GError **error);

/*
 * Blocks the signals that it reports, starts capturing, and drops all capabilities but the usual
 * ones and `privileges`. What will lack detail on this host is said on standard error. Unless `pin`
 * is NULL, it takes up the capture that is there, and needs no `request`; or else it pins the new
 * one.
 */
struct loop *loop_start(struct request *request, const struct cache_options *cache,
                        const struct pin *pin, uint64_t privileges, GError **error);
void loop_close(struct loop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(loop_t, loop_close)

enum wake {
    WAKE_DEADLINE,
    WAKE_FILLING, /* a table is filling, so cut early */
    WAKE_SIGNAL,
    WAKE_WATCHED,
};

/* Sleeps until a monotonic time, indexing new files meanwhile. `watched` is a descriptor, or -1. */
enum wake loop_wait(struct loop *loop, int64_t deadline, int watched,
                    struct signalfd_siginfo *signal);

struct sink {
    bool (*take)(void *context, const struct summary *summary, GError **error);
    void *context;
    uint64_t most_items; /* a larger window comes in parts, one at a time; 0 for never */
};

/*
 * Ends the window now, names it, and hands it to the sink. Files that are still being indexed are
 * waited for, but not past the monotonic `deadline`. If the sink fails, the window is kept for the
 * next cut, and until that succeeds the current one grows longer.
 */
bool loop_cut(struct loop *loop, struct sink sink, int64_t deadline, GError **error);
