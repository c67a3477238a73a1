/* Counts events. When a table is full an event loses detail, never its count. */
#pragma once

#include "tables/blobs.h"
#include "tables/labels.h"

#define NO_ROW (~0U)

SHARED_ARRAY(rows, struct row);

/*
 * Adds the scratch's sum under its key, whose stack and paths must be in the side already, and
 * leaves the row's index in the scratch. With an empty sum, it only makes the row.
 */
int row_count(struct scratch *scratch);

/* The same for a stack that has just been walked. It stores both, unless the row has them. */
int row_count_sample(struct scratch *scratch);

/*
 * The index of a row for the scratch's key that only this CPU writes to, or NO_ROW. User space adds
 * up the rows that have one key.
 */
int row_claim_own(struct scratch *scratch);

/* The key of a row from row_claim_own. */
static __always_inline void row_read_key(const struct row *row, __u32 side, struct row_key *key)
{
    const struct blob *stack = map_at(blob_slots, side * settings.layout.slots + row->stack - 1);
    const struct labels_slot *slot = labels_at(side, row->labels);

    key->stack = stack ? stack->id : 0;
    key->leaf = row->leaf;
    if (slot)
        key->labels = slot->labels;
}

/* An event is degraded for one cause at most, so that the counters can be added up. */
static __always_inline enum degraded row_gravest_cause(const struct scratch *scratch)
{
    enum degraded cause = 0;

    while (cause < DEGRADED_CAUSES && !(scratch->degraded >> cause & 1))
        cause++;
    return cause;
}

int row_raise(__u64 *maximum, __u64 value);

static __always_inline void row_add(struct sum *sum, const struct sum *more)
{
    __sync_fetch_and_add(more->open ? &sum->open : &sum->count, more->open | more->count);
    __sync_fetch_and_add(&sum->total, more->total);
    if (more->inverse_min > sum->inverse_min)
        row_raise(&sum->inverse_min, more->inverse_min);
    if (more->max > sum->max)
        row_raise(&sum->max, more->max);
}

/* A wait that has ended, and lasted `length`. It is all or part of one of `whole` that was scaled.
 */
static __always_inline struct sum row_sum_of_wait(__u64 length, __u64 whole, struct scale scale)
{
    return (struct sum){.count = scale.count,
                        .total = scale.weight ? length * scale.weight / whole : length,
                        .inverse_min = ~length,
                        .max = length};
}

static __always_inline void row_add_wait(struct sum *sum, __u64 length, __u64 whole,
                                         struct scale scale)
{
    const struct sum more = row_sum_of_wait(length, whole, scale);

    row_add(sum, &more);
}
