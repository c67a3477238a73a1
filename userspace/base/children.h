/* Children that do a job for this process, and do not outlive it. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * As fork. The child keeps only two descriptors, which may be the same: one that hangs must not
 * keep programs attached, the store locked or a pipe open.
 */
pid_t child_fork(const char *name, int first, int second);

struct child_deadline {
    int64_t time; /* monotonic */
    pid_t late;   /* one that was killed for that. No other is started until it is gone. */
};

/*
 * Runs `work` in such a child, waits for it, and returns a copy of the bytes that it returned. The
 * error says how the child ended, if it did not get that far. `deadline` may be NULL.
 */
GBytes *child_call(const char *name, GBytes *(*work)(const void *context), const void *context,
                   struct child_deadline *deadline, GError **error);
