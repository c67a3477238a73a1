/*
 * Says whose each slot in the table of open waits is. A task's wait is in the bucket that it hashes
 * to, or if that is full in one of a few others. Each CPU has a bucket for its spinning waits.
 */
#pragma once

#include "keyed.h"

/*
 * A waiter is a task's wait of one kind, or the address of a lock that a CPU spins for. Outside its
 * own bucket, a task's has that bucket's index in its upper half.
 */
static __always_inline __u64 waiter_of(struct task_struct *task, enum wait_kind kind)
{
    return (__u64)(__u32)task->pid << 8 | (kind + 1);
}

static __always_inline bool waiter_spins(__u64 waiter)
{
    return waiter >> 63;
}

struct bucket {
    __u32 displaced;    /* how many of its waiters are in other buckets */
    __u32 beyond_first; /* how many other slots are taken; mostly none, which saves a search */
    __u64 waiters[WAIT_BUCKET];
    __u64 padding[7]; /* to whole cache lines */
};

/* The CPUs' buckets come first. Slots are numbered through all of them. */
SHARED_ARRAY(waiters, struct bucket);

/*
 * This runs several times for each wait, so it takes one product. A random multiplier would now and
 * then crowd a run of thread IDs into few buckets. The other buckets are keyed in full.
 */
static __always_inline __u32 waiter_bucket(__u64 waiter)
{
    const volatile struct layout *layout = &settings.layout;
    const __u64 hash = (waiter + CAPTURE_KEY.seed) * (GOLDEN_RATIO >> 8) >> 32;

    return waiter_spins(waiter) ? bpf_get_smp_processor_id()
                                : layout->cpus + (hash * layout->wait_buckets >> 32);
}

/* These four return a slot, or -1. */
int waiter_claim_any(__u64 waiter);
int waiter_find_displaced(__u64 waiter);

/* Most buckets are empty, and that saves the call. */
static __always_inline int waiter_claim(__u64 waiter)
{
    const __u32 index = waiter_bucket(waiter);
    struct bucket *bucket = map_at(waiters, index);

    return bucket && !__sync_val_compare_and_swap(&bucket->waiters[0], 0, waiter)
               ? (int)(index * WAIT_BUCKET)
               : waiter_claim_any(waiter);
}

static __always_inline int waiter_find(__u64 waiter)
{
    const __u32 index = waiter_bucket(waiter);
    const struct bucket *bucket = map_at(waiters, index);

    if (!bucket)
        return -1;
    if (bucket->waiters[0] == waiter)
        return (int)(index * WAIT_BUCKET);
    if (bucket->beyond_first) {
#pragma unroll
        for (__u32 i = 1; i < WAIT_BUCKET; i++)
            if (bucket->waiters[i] == waiter)
                return (int)(index * WAIT_BUCKET + i);
    }
    return bucket->displaced ? waiter_find_displaced(waiter) : -1;
}

/* Pairs with waiter_release: if the slot is free, all that its last wait did can be seen. */
static __always_inline bool waiter_has_slot(__u32 slot)
{
    const struct bucket *bucket = map_at(waiters, slot / WAIT_BUCKET);

    return bucket && LOAD_ACQUIRE(bucket->waiters[slot % WAIT_BUCKET]);
}

static __always_inline void waiter_release(__u32 slot)
{
    struct bucket *bucket = map_at(waiters, slot / WAIT_BUCKET);

    if (!bucket)
        return;
    const __u64 waiter = bucket->waiters[slot % WAIT_BUCKET];
    struct bucket *own =
        waiter >> 32 && !waiter_spins(waiter) ? map_at(waiters, waiter >> 32) : NULL;

    if (own)
        __sync_fetch_and_add(&own->displaced, -1);
    if (slot % WAIT_BUCKET)
        __sync_fetch_and_add(&bucket->beyond_first, -1);
    /* Pairs with the swap that claims the slot, so that nothing of ours lands in the next wait. */
    STORE_RELEASE(bucket->waiters[slot % WAIT_BUCKET], 0);
}
