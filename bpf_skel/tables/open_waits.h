/*
 * The table of open waits. A wait gives each window the part that fell inside it, and is counted
 * in the one where it ends. Only arrays and atomics are used: this runs inside the kernel's locks.
 */
#pragma once

#include "locks.h"
#include "select/evaluator.h"

/* Who a slot belongs to: a task's wait of one kind, or on one CPU a lock's address. */
static __always_inline __u64 waiter_of(struct task_struct *task, enum wait_kind kind)
{
    return (__u64)task->pid << 8 | (kind + 1);
}

/* In `charged`, with the side: its owner is ending it, and may be writing to that side. */
#define CLOSING 2ULL
#define IS_OPEN(charged) ((charged) > (CLOSING | 1))

struct bucket {
    __u64 waiters[WAIT_BUCKET];
};

/* The CPUs' buckets come first. Slot i of `waits` belongs to waiter i of these. */
struct waiters_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct bucket);
};
__weak struct waiters_map waiters SEC(".maps");

static __always_inline __u32 bucket_of(__u64 waiter)
{
    const volatile struct layout *layout = &settings.layout;
    const bool spins = waiter >> 63;

    return spins ? bpf_get_smp_processor_id()
                 : layout->cpus + hash_slot(waiter, 0, layout->wait_buckets);
}

/* These take a waiter or a spinning lock's address, and return a slot or -1. */
int wait_claim(__u64 waiter);

static __always_inline int wait_find(__u64 waiter)
{
    const __u32 index = bucket_of(waiter);
    const struct bucket *bucket = map_at(waiters, index);

#pragma unroll
    for (__u32 i = 0; i < WAIT_BUCKET; i++)
        if (bucket && bucket->waiters[i] == waiter)
            return (int)(index * WAIT_BUCKET + i);
    return -1;
}

/* Most buckets are empty, and that saves the call. */
static __always_inline int wait_claim_first(__u64 waiter)
{
    const __u32 index = bucket_of(waiter);
    struct bucket *bucket = map_at(waiters, index);

    return bucket && !__sync_val_compare_and_swap(&bucket->waiters[0], 0, waiter)
               ? (int)(index * WAIT_BUCKET)
               : wait_claim(waiter);
}

static __always_inline void wait_free(struct wait *wait, __u32 slot)
{
    struct bucket *bucket = map_at(waiters, slot / WAIT_BUCKET);

    wait->charged = 0;
    barrier();
    if (bucket)
        bucket->waiters[slot % WAIT_BUCKET] = 0;
}

static __always_inline __u64 wait_first_charged(__u64 began, __u64 side)
{
    return (began & ~1ULL) | (side & 1);
}

/* Makes an open wait the caller's to finish, unless a sweep has moved it on from `charged`. */
static __always_inline bool wait_close_from(struct wait *wait, __u64 charged)
{
    return __sync_val_compare_and_swap(&wait->charged, charged, CLOSING | (charged & 1)) == charged;
}

/* Opens the scratch's wait and key in a claimed slot. A slot of -1 counts as a loss. */
int wait_open(struct scratch *scratch, int slot);

/* Takes a slot's wait into the scratch. Returns false if it was not open. */
bool wait_take(struct scratch *scratch, int slot);

/* Charges and counts the wait that was taken, and frees its slot. */
int wait_end(struct scratch *scratch, int slot, __u64 now);

/* Frees a slot whose wait's end never came, and counts that as lost. */
int wait_abandon(int slot);

struct waits_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct wait);
};
__weak struct waits_map waits SEC(".maps");

/* When a side's window ended, or 0. It is set before the swap, so waits can go by time alone. */
static __always_inline __u64 side_end(__u32 side)
{
    return side ? *(volatile __s64 *)&state.sides[1].end.monotonic
                : *(volatile __s64 *)&state.sides[0].end.monotonic;
}

static __always_inline __u32 side_at(__u64 now)
{
    const __u32 side = side_active();
    const __u64 end = side_end(side);

    return end && now >= end ? !side : side;
}

/* What stays the same about a task for as long as one wait lasts. */
enum mark_kind {
    MARK_SWITCHES = 1, /* it does not get or give up a CPU */
    MARK_ENTRY = 2,    /* it does not go back to user mode */
};

#define WAIT_MARK(read, task, regs, kind)                                                       \
    hash_mix(                                                                                   \
        read(task, pid) ^                                                                       \
            ((kind)&MARK_SWITCHES ? (__u64)(read(task, nvcsw) + read(task, nivcsw)) << 24 : 0), \
        (kind)&MARK_ENTRY ? arch_entry_hash(regs) + read(task, utime) : 0)
#define READ_DIRECTLY(object, field) ((object)->field)

static __always_inline __u64 wait_mark(struct task_struct *task, enum mark_kind kind)
{
    return WAIT_MARK(READ_DIRECTLY, task, AT(pt_regs, bpf_task_pt_regs(task)), kind);
}

static __always_inline void wait_start(struct wait *wait, struct task_struct *task,
                                       enum mark_kind kind, __u64 now)
{
    wait->began = now;
    wait->woken = 0;
    wait->task = (__u64)task;
    wait->mark = wait_mark(task, kind);
    wait->mark_kind = kind;
    wait->rejected = false;
}

/* Starts the scratch's wait. Returns whether the filter may keep it, given the scratch's facts. */
static __always_inline bool wait_prepare(struct scratch *scratch, struct task_struct *task,
                                         enum mark_kind kind, __u64 now)
{
    const __u32 profile = scratch->key.profile;
    struct facts *facts = &scratch->facts;
    struct wait *wait = &scratch->wait;

    wait_start(wait, task, kind, now);
    wait->row = wait->ready_row = NO_ROW;
    if (!filter_terms(profile))
        return true;
    facts->known = filter_terms(profile) & ~TERM_BIT(TERM_WEIGHT);
    facts->held = ~0ULL;
    facts_of_task(facts, task);
    wait->rejected = !filter_passes(profile, facts);
    wait->held = facts->held;
    return !wait->rejected;
}

/* With --per-lock: a number for a lock that does not give its address away. */
static __always_inline __u32 wait_instance(__u64 address)
{
    return settings.per_lock
               ? hash_mix(hash_mix(settings.secret, address), settings.secret) >> 33 | 1
               : 0;
}
