/* Stores each set of labels once per window, for all the rows that have it. */
#pragma once

#include "scratch.h"

SHARED_ARRAY(label_slots, struct labels_slot);

static __always_inline struct labels_slot *labels_at(__u32 side, __u32 slot)
{
    return map_at(label_slots, side * (settings.layout.labels + settings.layout.reserved) + slot);
}

static __always_inline __u64 labels_hash(const struct labels *labels)
{
    const __u64 *words = (const __u64 *)labels;
    const __u32 first_of_lock = offsetof(struct labels, lock_flags) / sizeof(*words);
    __u64 hash = CAPTURE_KEY.seed;

    for (__u32 i = 0; i < first_of_lock; i++)
        hash = keyed_mix(hash, words[i]);
    /* Without flags there is neither a lock's name nor an owner. */
    if (labels->lock_flags || labels->instance)
        for (__u32 i = first_of_lock; i < sizeof(*labels) / sizeof(*words); i++)
            hash = keyed_mix(hash, words[i]);
    return hash | 1;
}

/*
 * The slot of the scratch's labels in its side, or -1 if there is no room. Their hash must be in
 * the scratch. Rows without a stack have slots of their own, which the others cannot use up.
 */
int labels_store(struct scratch *scratch);
