/* What to capture, as the user asked for it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define HIGHEST_FREQUENCY 50000
#define FEWEST_ROWS 16
#define MOST_ROWS (1 << 24)

struct request {
    GPtrArray *events; /* of struct event */
    int64_t frequency;

    GArray *pids;       /* of int32_t: these processes and their descendants */
    GPtrArray *cgroups; /* paths, as typed */
    int32_t exec_pid;   /* a child that is in scope from its exec on; or 0 */

    bool per_thread;
    bool share_young;   /* processes under a second old share rows by name */
    int64_t window;     /* the expected time between cuts, for sizing */
    int64_t max_memory; /* 0 for the default */
    int64_t max_rows;   /* 0 to work it out */
};

static inline bool request_has_tree(const struct request *request)
{
    return request->pids->len || request->exec_pid;
}
