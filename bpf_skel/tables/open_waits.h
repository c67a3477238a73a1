/*
 * The table of open waits. A wait gives each window the part that fell inside it, and is counted
 * in the one where it ends. Only arrays and atomics are used: this runs inside the kernel's locks.
 */
#pragma once

#include "select/evaluator.h"
#include "tables/rows.h"
#include "tables/sides.h"
#include "tables/waiters.h"

/* In `charged`, with the side: its owner is ending it, and may be writing to that side. */
#define CLOSING 2ULL
#define IS_OPEN(charged) ((charged) > (CLOSING | 1))

/* By slot, as tables/waiters.h hands them out. */
ARRAY(waits, struct wait, 1);

static __always_inline __u64 wait_first_charged(__u64 began, __u64 side)
{
    return (began & ~1ULL) | (side & 1);
}

/* Opens a wait that has been filled in. Pairs with the sweep's load, and with wait_close_from. */
static __always_inline void wait_publish(struct wait *wait, __u32 side)
{
    STORE_RELEASE(wait->charged, wait_first_charged(wait->began, side));
}

/* Makes an open wait the caller's to finish, unless a sweep has moved it on from `charged`. */
static __always_inline bool wait_close_from(struct wait *wait, __u64 charged)
{
    return __sync_val_compare_and_swap(&wait->charged, charged, CLOSING | (charged & 1)) == charged;
}

static __always_inline void wait_free(struct wait *wait, __u32 slot)
{
    /* Pairs with the sweep's load: if that finds the wait gone, its rows have it. */
    STORE_RELEASE(wait->charged, 0);
    waiter_release(slot);
}

/* Opens the scratch's wait and key in a claimed slot. A slot of -1 counts as a loss. */
int wait_open(struct scratch *scratch, int slot);

/* Takes back a wait that turns out to be counted elsewhere. */
int wait_withdraw(int slot);

/* Takes a slot's wait into the scratch. Returns false if it was not open. */
bool wait_take(struct scratch *scratch, int slot);

/* Charges and counts the wait that was taken, and frees its slot. */
int wait_end(struct scratch *scratch, int slot, __u64 now);

/* Counts the scratch's wait and key, which never had a slot, in the scratch's side and scale. */
int wait_count_whole(struct scratch *scratch, __u64 woken, __u64 ended);

/* Frees a slot whose wait's end never came, and counts that as lost. */
int wait_abandon(int slot);

/* Adds `part` of the scratch's wait, which has lasted `whole` so far, to the scratch's side. */
int wait_add(struct scratch *scratch, __u64 part, __u64 whole, bool ended, bool ready);

/* Charges [from, until). Once a sleeping task has been woken, it is in a second wait, for a CPU. */
static __always_inline void wait_charge(struct scratch *scratch, __u64 from, __u64 until,
                                        bool ended)
{
    const __u64 began = scratch->wait.began, woken = scratch->wait.woken;
    const bool ready = woken > began && woken <= until;

    if (from < began)
        from = began;
    if (until < from)
        return;
    if (ready && from < woken) {
        wait_add(scratch, woken - from, woken - began, true, false);
        from = woken;
    }
    wait_add(scratch, until - from, until - (ready ? woken : began), ended, ready);
}

static __always_inline void wait_start(struct wait *wait, struct task_struct *task,
                                       enum stamp_kind kind, __u64 now)
{
    wait->began = now;
    wait->woken = 0;
    wait->task = (__u64)task;
    wait->stamp = task_stamp(task, kind);
    wait->stamp_kind = kind;
    wait->rejected = false;
}

/* Starts the scratch's wait. Returns whether the filter may keep it, given the scratch's facts. */
static __always_inline bool wait_prepare(struct scratch *scratch, struct task_struct *task,
                                         enum stamp_kind kind, __u64 now)
{
    const __u32 profile = scratch->key.labels.profile;
    struct facts *facts = &scratch->facts;
    struct wait *wait = &scratch->wait;

    wait_start(wait, task, kind, now);
    wait->row = wait->ready_row = NO_ROW;
    if (!filter_terms(profile))
        return true;
    facts->present = filter_terms(profile) & ~TERM_BIT(TERM_WEIGHT);
    facts->held = ~0ULL;
    facts_of_task(facts, task);
    wait->rejected = !filter_passes(profile, facts);
    wait->held = facts->held;
    return !wait->rejected;
}

/* With --per-lock: a number for a lock that does not give its address away. */
static __always_inline __u32 wait_instance(__u64 address)
{
    const __u64 secret = settings.instance_secret;

    return settings.per_lock ? hash_mix(hash_mix(secret, address), secret) >> 33 | 1 : 0;
}
