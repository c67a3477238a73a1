/* Stacks and frames in the database, where each is known by a hash of its content. */
#pragma once

#include "clickhouse/connection.h"
#include "summary/summary.h"

/* A hash of some numbers and texts, the same on every host. */
uint64_t content_id(const uint64_t *numbers, size_t count, const char *const *texts);

/* An id for each of a dictionary's frames and stacks; 0 for the empty stack. */
typedef struct content_ids {
    uint64_t *frames, *stacks;
} content_ids_t;

struct content_ids content_ids_of(const struct dictionary *dictionary);
void content_ids_clear(struct content_ids *ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(content_ids_t, content_ids_clear)

/* Sends those of the stacks that keys refer to, and of their frames, that the period lacks. */
void stacks_send(struct connection *connection, const struct dictionary *dictionary,
                 const struct content_ids *ids, uint64_t period);

/*
 * Reads stacks into a dictionary. `ids` has them as pairs of words, and `periods` is a condition.
 * Returns the stack for each; one that is missing is [unknown]. The caller frees them.
 */
uint32_t *stacks_fetch(struct connection *connection, struct dictionary *dictionary,
                       const struct table *ids, const char *periods);

static inline uint32_t ids_intern(struct table *ids, uint64_t id)
{
    return table_intern(ids, (uint32_t[]){id, id >> 32});
}
