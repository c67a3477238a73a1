/* The writer's side of a store: a directory of summaries, held to a size and an age. */
#pragma once

#include "profile/summary.h"

struct store_options {
    const char *directory;
    int64_t max_size, max_age;
};

typedef struct store store_t;

/* Makes the directory if need be, and locks it against other writers until it is closed. */
struct store *store_open(const struct store_options *options, GError **error);
void store_close(struct store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_t, store_close)

/*
 * Expires old files to make room, then adds one. A file's age counts from its end to that of
 * `summary`. Writing the same summary again, as after a failure, replaces its file.
 */
bool store_write(struct store *store, const struct summary *summary, GError **error);
