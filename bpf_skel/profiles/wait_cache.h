/*
 * The quick way for a wait that is just like a recent one on its CPU. Once such a wait has borrowed
 * its stack, its rows are remembered under a hash of everything that went into its key. The next
 * needs no scratch, no key and no search for a row, and the programs call nothing of their own:
 * where returns are guarded against speculation, one call costs as much as all the rest.
 */
#pragma once

#include "profiles/wait_stacks.h"
#include "tables/open_waits.h"

#define SHORTCUTS 512

struct shortcut {
    __u64 check; /* mixes the signs and the rows, so that an interrupted update matches nothing */
    __u32 row, ready_row;
};

struct shortcuts_map {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SHORTCUTS);
    __type(key, __u32);
    __type(value, struct shortcut);
};
__weak struct shortcuts_map shortcuts SEC(".maps");

/* What is known of a wait as it begins. */
struct onset {
    __u64 now, waiter, address;
    __u64 place; /* from walk_place */
    __u64 signs;
    __u32 side, mark_kind;
};

/* Unlike hash_mix, several of these can be worked out side by side, and then added up. */
static __always_inline __u64 sign(__u64 word, __u32 position)
{
    return (word ^ word >> 32) * ((HASH_SEED * (2 * position + 1) ^ position * 0x9e3779b9ULL) | 1);
}

/* `what` stands for the part of the key that is not about the task. Signs are from position 9. */
static __always_inline void onset_sign(struct onset *onset, struct task_struct *task, __u64 what)
{
    const struct task_struct *leader = task->group_leader;
    const __u64 *process = (const __u64 *)leader->comm, *thread = (const __u64 *)task->comm;
    const __u64 young = settings.share_young && onset->now - leader->start_time < YOUNG_NS;

    onset->side = side_at(onset->now);
    onset->place = walk_place(task);
    onset->signs = hash_mix(onset->place, what + sign(process[0], 1) + sign(process[1], 2) +
                                              sign(thread[0], 3) + sign(thread[1], 4) +
                                              sign(task->cgroups->dfl_cgrp->kn->id, 5) +
                                              sign(task->start_time, 6) +
                                              sign(side_sequence(onset->side), 7) + sign(young, 8));
}

static __always_inline __u64 shortcut_check(__u64 signs, __u64 row, __u64 ready_row)
{
    return signs ^ (row << 32 | ready_row);
}

/* Opens the wait, and returns true, if there is a shortcut and no walk is due. */
static __always_inline bool shortcut_begin(const struct onset *onset, struct task_struct *task)
{
    const volatile struct shortcut *shortcut = map_at(shortcuts, onset->signs % SHORTCUTS);

    if (!shortcut)
        return false;
    const __u32 index = shortcut->row, ready_index = shortcut->ready_row;
    const struct row *row = map_at(rows, index);

    if (!row || shortcut->check != shortcut_check(onset->signs, index, ready_index) ||
        walk_is_due(onset->now))
        return false;
    struct wait *wait = map_at(waits, wait_claim_first(onset->waiter));

    if (!wait)
        return false;
    wait_start(wait, task, onset->mark_kind, onset->now);
    wait->address = onset->address;
    wait->degraded = 1 << DEGRADED_NO_WALK;
    wait->row = index;
    wait->ready_row = ready_index;
    wait->key = row->key;
    barrier();
    wait->charged = wait_first_charged(onset->now, onset->side);
    return true;
}

/* Offers the scratch's wait as a shortcut if it has borrowed a stack, and else withdraws any. */
int shortcut_offer(struct scratch *scratch, __u64 signs);

/* Ends a wait that began by a shortcut, and returns true, unless a cut has come in between. */
static __always_inline bool shortcut_end(struct wait *wait, __u32 slot, __u64 now)
{
    const __u64 charged = *(volatile __u64 *)&wait->charged, began = wait->began;
    const __u64 woken = wait->woken > began && wait->woken <= now ? wait->woken : 0;
    struct row *row = map_at(rows, wait->row);
    struct row *ready_row = woken ? map_at(rows, wait->ready_row) : row;

    if (!row || !ready_row || now < began || charged != wait_first_charged(began, charged) ||
        side_end(charged & 1) || !wait_close_from(wait, charged))
        return false;
    struct tally *tally = tally_of(charged & 1, wait->key.profile);

    sum_add_wait(&row->sum, (woken ? woken : now) - began);
    if (woken)
        sum_add_wait(&ready_row->sum, now - woken);
    if (tally)
        __sync_fetch_and_add(&tally->degraded[DEGRADED_NO_WALK], woken ? 2 : 1);
    wait_free(wait, slot);
    return true;
}

/* The long way, for the current task's wait, whose key is complete but for its stack. */
static __always_inline void wait_begin(void *context, struct scratch *scratch,
                                       struct task_struct *task, const struct onset *onset)
{
    if (wait_prepare(scratch, task, onset->mark_kind, onset->now)) {
        walk_or_borrow(context, scratch, task, onset->place, onset->now);
        shortcut_offer(scratch, onset->signs);
    }
    wait_open(scratch, wait_claim(onset->waiter));
}
