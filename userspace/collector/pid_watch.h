/* Notices when processes end, by descriptors that cannot be fooled by a reused PID. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct watch watch_t;

/* Fails unless each of `pids` is a process. */
struct watch *watch_open(const int32_t *pids, guint count, GError **error);
void watch_close(struct watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watch_t, watch_close)

/* Readable when it is worth asking whether all have ended; -1 if none is left to watch. */
int watch_fd(const struct watch *watch);
bool watch_all_ended(struct watch *watch);
