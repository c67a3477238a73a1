/* Notices when processes end, by descriptors that cannot be fooled by a reused PID. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct pid_watch pid_watch_t;

/* Fails unless each of `pids` is a process. */
struct pid_watch *pid_watch_open(const int32_t *pids, guint count, GError **error);
void pid_watch_close(struct pid_watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pid_watch_t, pid_watch_close)

/* Readable when it is worth asking whether all have ended; -1 if none is left to watch. */
int pid_watch_fd(const struct pid_watch *watch);
bool pid_watch_all_ended(struct pid_watch *watch);
