/* Stores runs of words once per window, each under its ID: the stack table and the path table. */
#pragma once

#include "scratch.h"

SHARED_ARRAY(blob_slots, struct blob);

static __always_inline const volatile struct blob_layout *blob_layout(enum blob_table table)
{
    return &settings.layout.blobs[at_most(table, BLOB_TABLES - 1)];
}

static __always_inline __u32 blob_slot(__u32 side, enum blob_table table, __u64 id, __u32 attempt)
{
    return side * settings.layout.slots + blob_layout(table)->first_slot +
           keyed_slot(id, attempt, blob_layout(table)->slots);
}

/* Whether `id` is in the first place to look for it, as most are. It takes no call. */
static __always_inline bool blob_is_at_hand(__u32 side, enum blob_table table, __u64 id)
{
    const struct blob *blob = map_at(blob_slots, blob_slot(side, table, id, 0));

    return blob && blob->id == id;
}

/* The index in blob_slots that holds `id`, or else the free one where it belongs; or else -1. */
int blob_probe(__u32 side, enum blob_table table, __u64 id);

/* The index in blob_slots that holds `id`, or -1. */
static __always_inline int blob_find(__u32 side, enum blob_table table, __u64 id)
{
    const int slot = blob_probe(side, table, id);
    const struct blob *blob = map_at(blob_slots, slot);

    return blob && blob->id == id ? slot : -1;
}

/*
 * Stores `length` of the scratch's words, from `first` on, unless the ID is there already.
 * Returns false if the table is full.
 */
bool blob_store(struct scratch *scratch, enum blob_table table, __u64 id, __u32 first,
                __u32 length);

/* Copies a side's blob into the scratch's words, from `first` on. Returns its length, or 0. */
__u32 blob_load(struct scratch *scratch, __u32 side, enum blob_table table, __u64 id, __u32 first);
