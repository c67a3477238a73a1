/*
 * The fast path, for a wait that is just like a recent one on its CPU. Once such a wait has
 * borrowed its stack, its rows are cached under a hash of everything that went into its key. The
 * next needs no scratch, no key and no search for a row, and the programs call nothing of their
 * own: where returns are guarded against speculation, one call costs as much as all the rest.
 */
#pragma once

#include "profiles/wait_stacks.h"
#include "tables/open_waits.h"

#define CACHED_WAITS 512

struct cached_wait {
    __u64 check; /* mixes the hash and the rows, so that an interrupted update matches nothing */
    __u32 row, ready_row;
};

CPU_ARRAY(wait_cache, struct cached_wait, CACHED_WAITS);

/* What is known of a wait as it begins. */
struct new_wait {
    __u64 now, waiter;
    __u64 place; /* from wait_stack_place */
    __u64 hash;
    __u32 side;
};

/* The terms of that hash. Each has a multiplier of its own. */
enum wait_term {
    BY_PROCESS,
    BY_THREAD = BY_PROCESS + 2,
    BY_OWNER = BY_THREAD + 2,
    BY_CGROUP = BY_OWNER + 2,
    BY_START,
    BY_WINDOW,
    BY_YOUTH,
    BY_ADDRESS,
    BY_LOCK_FLAGS,
    BY_INSTANCE,
    BY_SCALE,
    BY_STATE
};
_Static_assert(BY_STATE < WAIT_HASH_TERMS, "a term has no multiplier");

/* Unlike keyed_mix, several of these can be worked out side by side, and then added up. */
static __always_inline __u64 wait_cache_term(enum wait_term term, __u64 word)
{
    return (word ^ word >> 32) * settings.wait_multipliers[term];
}

static __always_inline __u64 wait_cache_name(enum wait_term term, const void *comm)
{
    const __u64 *words = comm;

    return wait_cache_term(term, words[0]) + wait_cache_term(term + 1, words[1]);
}

/* Completes a new wait. `terms` is the sum of those that are not about the task. */
static __always_inline void wait_cache_hash(struct new_wait *new, struct task_struct *task,
                                            __u64 terms)
{
    const struct task_struct *leader = task->group_leader;

    new->side = side_at(new->now);
    terms += wait_cache_name(BY_PROCESS, leader->comm) + wait_cache_name(BY_THREAD, task->comm);
    terms += wait_cache_term(BY_CGROUP, task->cgroups->dfl_cgrp->kn->id);
    terms += wait_cache_term(BY_START, task->start_time + task->self_exec_id);
    terms += wait_cache_term(BY_WINDOW, side_sequence(new->side));
    if (settings.share_young && new->now - leader->start_time < YOUNG_NS)
        terms += wait_cache_term(BY_YOUTH, 1);
    new->hash = terms;
    barrier(); /* or the compiler keeps every term on the stack */
    new->place = wait_stack_place(task);
    new->hash += new->place;
}

/* Only the upper bits of a product depend on all of its word. */
static __always_inline struct cached_wait *wait_cache_at(__u64 hash)
{
    return cpu_array_at(wait_cache, (hash >> 32) % CACHED_WAITS);
}

static __always_inline __u64 wait_cache_check(__u64 hash, __u64 row, __u64 ready_row)
{
    return hash ^ (row << 32 | ready_row);
}

/* Whether the wait is in the cache, and no walk is due. */
static __always_inline bool wait_cache_find(const struct new_wait *new, enum grace grace,
                                            struct cached_wait *found)
{
    const volatile struct cached_wait *cached = wait_cache_at(new->hash);

    if (!cached)
        return false;
    found->row = cached->row;
    found->ready_row = cached->ready_row;
    return cached->check == wait_cache_check(new->hash, found->row, found->ready_row) &&
           !budget_allows_walk(new->now, grace);
}

/* Opens the wait, and returns true, if it is found there. */
static __always_inline bool wait_cache_begin(const struct new_wait *new, struct task_struct *task,
                                             enum stamp_kind stamp_kind, __u64 address)
{
    struct cached_wait cached;

    if (!wait_cache_find(new, GRACE_NONE, &cached))
        return false;
    const __u32 index = cached.row;
    const struct row *row = map_at(rows, index);

    if (!row)
        return false;
    struct wait *wait = map_at(waits, waiter_claim(new->waiter));

    if (!wait)
        return false;
    wait->row = index;
    wait->ready_row = cached.ready_row;
    wait->address = address;
    wait->degraded = 1 << DEGRADED_NO_WALK;
    /* A task mostly gets the slot that it had last time, and its key may still be there. */
    if (wait->key_origin != (new->hash ^ index)) {
        wait->key_origin = new->hash ^ index;
        row_read_key(row, new->side, &wait->key);
    }
    wait_start(wait, task, stamp_kind, new->now);
    wait_publish(wait, new->side);
    return true;
}

/* Caches the scratch's wait if it has borrowed a stack, and else removes any like it. */
int wait_cache_update(struct scratch *scratch, __u64 hash);

/* The slow path, for the current task's wait, whose key is complete but for its stack. */
static __always_inline void wait_cache_miss(void *context, struct scratch *scratch,
                                            struct task_struct *task, const struct new_wait *new,
                                            enum stamp_kind stamp_kind, enum length length)
{
    if (wait_prepare(scratch, task, stamp_kind, new->now)) {
        wait_stack_get(context, scratch, task, new->place, new->now, length);
        wait_cache_update(scratch, new->hash);
    }
    wait_open(scratch, waiter_claim_any(new->waiter));
}

/* Ends a wait that began in the cache, and returns true, unless a cut has come in between. */
static __always_inline bool wait_cache_end(struct wait *wait, __u32 slot, __u64 now)
{
    const __u64 charged = LOAD_ONCE(wait->charged), began = wait->began;
    const __u64 woken = wait->woken > began && wait->woken <= now ? wait->woken : 0;
    struct row *row = map_at(rows, wait->row);
    struct row *ready_row = woken ? map_at(rows, wait->ready_row) : row;

    if (!row || !ready_row || now < began || charged != wait_first_charged(began, charged) ||
        side_end(charged & 1) || !wait_close_from(wait, charged))
        return false;
    row_add_wait(&row->sum, (woken ? woken : now) - began, 0, SCALE_EXACT);
    if (woken)
        row_add_wait(&ready_row->sum, now - woken, 0, SCALE_EXACT);
    counters_add_degraded(charged & 1, wait->key.labels.profile, DEGRADED_NO_WALK, woken ? 2 : 1);
    wait_free(wait, slot);
    return true;
}
