/*
 * The `offcpu` and `futex` profiles: a wait lasts from one switch of a task to its next. A timed
 * wait that is kept needs its task's memory, which the switch to it cannot read. So it is left for
 * resume.bpf.c.
 */
#include "profiles/replies.h"
#include "profiles/resume.h"
#include "profiles/sleeps.h"

/* Ends a slot's wait at a time. If that is 0, it counts the wait as lost. */
static __always_inline void switch_end_wait(int slot, __u64 time)
{
    struct scratch *scratch = time ? scratch_try() : NULL;

    if (!scratch) {
        wait_abandon(slot);
        return;
    }
    if (wait_take(scratch, slot))
        wait_end(scratch, slot, time);
    scratch_release(scratch);
}

/*
 * A task that leaves the CPU in a wait came there by a switch that the kernel did not show. The
 * scheduler knows how long it has run since. Returns when that was, or 0 if more were not shown.
 */
static __always_inline __u64 switch_unseen(struct task_struct *task, __u64 stamp, __u64 began,
                                           __u64 woken, __u64 now)
{
    const __u64 arrived = now - (task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime);

    if (stamp + STAMP_ONE_SWITCH != task_stamp(task, STAMP_SWITCHES) || arrived < began ||
        arrived > now)
        return 0;
    return arrived > woken ? arrived : woken;
}

/* The task has moved on, so all that is known is whose wait it was. */
static __always_inline void
switch_count_without_stack(struct task_struct *task, enum wait_kind kind, struct timed_wait *timed)
{
    struct scratch *scratch = scratch_take(side_active(), settings.wait_profiles[kind]);

    if (!scratch)
        return;
    sleep_describe(scratch, task, kind, timed->sleep.state);
    scratch->key.labels.system_call = 0;
    scratch->degraded = 1 << DEGRADED_NO_WALK;
    if (wait_sample_prepare(scratch, task, timed, kind))
        path_note_task(scratch);
    wait_count_whole(scratch, sleep_woken(timed), timed->sleep.ended);
    scratch_release(scratch);
}

/* For a timed wait that is still there as its task leaves the CPU again. */
static __always_inline void switch_catch_up_timed(struct task_struct *task, enum wait_kind kind,
                                                  struct timed_wait *timed, __u64 now)
{
    if (timed->began & TIMED_WAITING) {
        const __u64 ended = switch_unseen(task, timed->stamp, timed->began, timed->woken, now);

        if (wait_sample_end(timed, kind, timed->sleep.site, ended ? timed->stamp : 0, ended) !=
            WAIT_KEPT)
            return;
        timed->sleep.ended = ended;
        wake_note_timed(timed, kind, task, ended);
    }
    switch_count_without_stack(task, kind, timed);
    timed_wait_free(timed);
}

static __always_inline void switch_catch_up_open(struct task_struct *task, enum wait_kind kind,
                                                 __u64 now)
{
    const int slot = waiter_find(waiter_of(task, kind));
    struct wait *open = map_at(waits, slot);

    if (!open)
        return;
    const __u64 ended = switch_unseen(task, open->stamp, open->began, open->woken, now);

    wake_note(open, task, ended);
    switch_end_wait(slot, ended);
}

static __always_inline void switch_open(void *context, struct task_struct *task,
                                        enum wait_kind kind, enum wait_state wait_state, __u64 now,
                                        enum length length)
{
    struct new_wait new = {.now = now, .waiter = waiter_of(task, kind)};

    wait_cache_hash(&new, task, sleep_terms(task, kind, wait_state));
    if (wait_cache_begin(&new, task, STAMP_SWITCHES, wake_run_delay(task)))
        return;
    struct scratch *scratch = scratch_take(new.side, settings.wait_profiles[kind]);

    if (!scratch)
        return;
    sleep_describe(scratch, task, kind, wait_state);
    reply_note_own(scratch);
    wait_cache_miss(context, scratch, task, &new, STAMP_SWITCHES, length);
    scratch_release(scratch);
}

static __always_inline void switch_out(__u64 *arguments, enum wait_kind kind, __u64 now)
{
    struct task_struct *task = AT(task_struct, arguments[1]);

    if (!sleep_is_profiled(kind))
        return;
    struct timed_wait *timed = timed_wait_of(task, kind);

    if (settings.timed_slots && !timed)
        return;
    if (timed && timed->waiter == waiter_of(task, kind))
        switch_catch_up_timed(task, kind, timed, now);
    switch_catch_up_open(task, kind, now);
    const enum wait_state wait_state = sleep_state_at_switch(arguments);

    const bool waits =
        state.counting && !(arguments[3] & TASK_DEAD) && sleep_counts_as(task, kind, wait_state);
    const __u32 user = timed ? __sync_val_compare_and_swap(&timed->sleep.user, 0, task->pid) : 0;

    if (timed && (!user || user == (__u32)task->pid)) {
        if (waits && !timed->began && sleep_time(budget_own(), timed, task, kind, wait_state, now))
            return;
        STORE_RELEASE(timed->sleep.user, 0); /* pairs with the swap above */
    }
    if (!waits)
        return;
    switch_open(arguments, task, kind, wait_state, now,
                timed && timed->sleep.long_site == sleep_site(task) ? LENGTH_LIKELY_LONG
                                                                    : LENGTH_ANY);
    budget_pay_for_counting(kind, now);
}

/* Returns false if it has become an open wait. */
static __always_inline bool switch_end_timed(struct task_struct *task, enum wait_kind kind,
                                             struct timed_wait *timed, __u64 now)
{
    const enum verdict verdict =
        wait_sample_end(timed, kind, timed->sleep.site, task_stamp(task, STAMP_SWITCHES), now);

    if (verdict != WAIT_KEPT)
        return verdict == WAIT_DONE;
    timed->sleep.ended = now;
    if (now - timed->began >= LONG_WAIT_NS)
        timed->sleep.long_site = timed->sleep.site;
    wake_note_timed(timed, kind, task, now);
    resume_request();
    return true;
}

static __always_inline void switch_in(struct task_struct *task, enum wait_kind kind, __u64 now)
{
    if (!sleep_is_profiled(kind))
        return;
    struct timed_wait *timed = timed_wait_find(task, kind);

    if (timed && switch_end_timed(task, kind, timed, now))
        return;
    const int slot = waiter_find(waiter_of(task, kind));
    struct wait *open = map_at(waits, slot);

    if (!open)
        return;
    /* If not, a switch was skipped, or the ID is another task's by now. */
    const bool same = open->stamp == task_stamp(task, STAMP_SWITCHES);

    timed = timed_wait_of(task, kind); /* also if this wait was open from its start */
    if (timed && now - open->began >= LONG_WAIT_NS)
        timed->sleep.long_site = sleep_site(task);
    else if (timed && timed->sleep.long_site == sleep_site(task))
        timed->sleep.long_site = 0;
    wake_note(open, task, now);
    if (!same || !wait_cache_end(open, slot, now))
        switch_end_wait(slot, same ? now : 0);
    budget_pay_for_counting(kind, now);
}

SEC("tp_btf/sched_switch")
int aggprof_switch(__u64 *arguments)
{
    struct task_struct *next = AT(task_struct, arguments[2]);
    const bool leaves = sleep_may_begin(AT(task_struct, arguments[1])),
               arrives = sleep_may_end(next);

    if (!leaves && !arrives)
        return 0;
    const __u64 now = bpf_ktime_get_ns();

    if (arrives) {
        switch_in(next, WAIT_OFFCPU, now);
        switch_in(next, WAIT_FUTEX, now);
    }
    if (leaves) {
        switch_out(arguments, WAIT_OFFCPU, now);
        switch_out(arguments, WAIT_FUTEX, now);
    }
    return 0;
}
