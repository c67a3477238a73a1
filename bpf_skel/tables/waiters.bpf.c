#include "tables/waiters.h"

/* With this many to choose from, a table can be nine tenths full before a wait finds no room. */
#define BUCKETS_TRIED 16

static __always_inline __u32 waiter_other_bucket(__u64 waiter, __u32 attempt)
{
    return settings.layout.cpus + keyed_slot(waiter, attempt, settings.layout.wait_buckets);
}

__noinline int waiter_claim_in(__u32 index, __u64 waiter)
{
    struct bucket *bucket = map_at(waiters, index);

    for (__u32 i = 0; bucket && i < WAIT_BUCKET; i++) {
        if (bucket->waiters[i] || __sync_val_compare_and_swap(&bucket->waiters[i], 0, waiter))
            continue;
        if (i)
            __sync_fetch_and_add(&bucket->beyond_first, 1);
        return (int)(index * WAIT_BUCKET + i);
    }
    return -1;
}

__noinline int waiter_claim_any(__u64 waiter)
{
    const __u32 index = waiter_bucket(waiter);
    struct bucket *own = map_at(waiters, index);
    int slot = waiter_claim_in(index, waiter);

    if (slot >= 0 || !own || waiter_spins(waiter))
        return slot;
    for (__u32 attempt = 1; slot < 0 && attempt < BUCKETS_TRIED; attempt++)
        slot = waiter_claim_in(waiter_other_bucket(waiter, attempt), (__u64)index << 32 | waiter);
    if (slot >= 0)
        __sync_fetch_and_add(&own->displaced, 1);
    return slot;
}

__noinline int waiter_find_in(__u32 index, __u64 waiter)
{
    const struct bucket *bucket = map_at(waiters, index);

    for (__u32 i = 0; bucket && i < WAIT_BUCKET; i++)
        if (bucket->waiters[i] == waiter)
            return (int)(index * WAIT_BUCKET + i);
    return -1;
}

__noinline int waiter_find_displaced(__u64 waiter)
{
    const __u64 displaced = (__u64)waiter_bucket(waiter) << 32 | waiter;
    int slot = -1;

    for (__u32 attempt = 1; slot < 0 && attempt < BUCKETS_TRIED; attempt++)
        slot = waiter_find_in(waiter_other_bucket(waiter, attempt), displaced);
    return slot;
}
