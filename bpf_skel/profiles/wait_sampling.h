/* Ends timed waits, and counts those that are kept. */
#pragma once

#include "profiles/wait_cache.h"

/* For a wait whose end was not seen. */
static __always_inline void wait_sample_abandon(struct timed_wait *timed, enum wait_kind kind)
{
    counters_add_lost(side_active(), settings.wait_profiles[kind], LOST_NO_END, 1);
    timed_wait_free(timed);
}

enum verdict {
    WAIT_KEPT,   /* the caller is to count it, and to free its slot */
    WAIT_DONE,   /* others stand for it, or it was lost */
    WAIT_OPENED, /* a cut has made an open wait of it */
};

/* Ends a timed wait. `stamp` is what its own must be, or else an earlier end was missed. */
enum verdict wait_sample_end(struct timed_wait *timed, enum wait_kind kind, __u64 site, __u64 stamp,
                             __u64 now);

/* The terms for wait_cache_hash that tell a kept wait from an open one. */
static __always_inline __u64 wait_sample_terms(const struct timed_wait *timed)
{
    return wait_cache_term(BY_SCALE, timed->scale.weight ? 2 : 1);
}

static __always_inline void wait_sample_note_weight(__u32 side, enum wait_kind kind,
                                                    struct scale scale, __u32 parts)
{
    struct counters *own = counters_of(side, settings.wait_profiles[kind]);

    if (!own)
        return;
    if (scale.weight > own->heaviest)
        own->heaviest = scale.weight;
    __sync_fetch_and_add(&own->degraded[DEGRADED_NO_WALK], (__u64)parts * scale.count);
}

/* Counts a kept wait, and returns true, if it is in the cache and no walk is due. */
static __always_inline bool wait_sample_count_cached(const struct new_wait *new,
                                                     const struct timed_wait *timed,
                                                     enum wait_kind kind, __u64 woken, __u64 ended)
{
    const __u64 began = timed->began, length = ended - began;
    struct cached_wait cached;

    if (!wait_cache_find(new, length >= LONG_WAIT_NS ? GRACE_LONG : GRACE_NONE, &cached))
        return false;
    struct row *row = map_at(rows, cached.row), *ready_row = map_at(rows, cached.ready_row);

    if (!row || !ready_row)
        return false;
    row_add_wait(&row->sum, (woken ? woken : ended) - began, length, timed->scale);
    if (woken)
        row_add_wait(&ready_row->sum, ended - woken, length, timed->scale);
    wait_sample_note_weight(new->side, kind, timed->scale, woken ? 2 : 1);
    return true;
}

/* Starts the scratch's wait from a kept one. Returns whether the filter may keep it too. */
static __always_inline bool wait_sample_prepare(struct scratch *scratch, struct task_struct *task,
                                                const struct timed_wait *timed, enum wait_kind kind)
{
    scratch->scale = timed->scale;
    if (timed->scale.weight)
        scratch->key.labels.flags |= ROW_ESTIMATED;
    wait_sample_note_weight(scratch->side, kind, timed->scale, 0);
    return wait_prepare(scratch, task, STAMP_SWITCHES, timed->began);
}

/* The slow path, for the current task's kept wait, whose key is complete but for its stack. */
static __always_inline void wait_sample_count(void *context, struct scratch *scratch,
                                              struct task_struct *task, const struct new_wait *new,
                                              const struct timed_wait *timed, enum wait_kind kind,
                                              __u64 woken, __u64 ended)
{
    if (wait_sample_prepare(scratch, task, timed, kind)) {
        wait_stack_get(context, scratch, task, new->place, new->now,
                       ended - timed->began >= LONG_WAIT_NS ? LENGTH_LONG : LENGTH_SHORT);
        wait_cache_update(scratch, new->hash);
    }
    wait_count_whole(scratch, woken, ended);
}
