/* The writer's side of a store: a directory of summaries, held to a size and an age. */
#pragma once

#include "store/compaction.h"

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

/* Compacts, then expires as of `now`. */
bool store_compact(struct store *store, const struct compaction *compaction, int64_t now,
                   GError **error);

/*
 * Has a child compact the hours before that of the last write, unless one is still at it. Call it
 * after each write: it looks for work once an hour. Closing the store ends the child.
 */
void store_compact_aside(struct store *store);

/* What it holds now. */
const struct listing *store_listing(struct store *store);
