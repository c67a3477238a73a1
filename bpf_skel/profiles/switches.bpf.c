/* The `offcpu` and `futex` profiles: a wait lasts from one switch of a task to its next. */
#include "profiles/replies.h"
#include "profiles/sleeps.h"
#include "profiles/wait_cache.h"
#include "select/scope.h"

/* Ends a slot's wait at a time. Unless it is `sure` of that, it counts the wait as lost. */
static __always_inline void switch_end_wait(int slot, bool sure, __u64 time)
{
    struct scratch *scratch = sure ? scratch_try() : NULL;

    if (!scratch) {
        wait_abandon(slot);
        return;
    }
    if (wait_take(scratch, slot))
        wait_end(scratch, slot, time);
    scratch_release(scratch);
}

/*
 * A task that leaves the CPU with a wait still open came there by a switch that the kernel did not
 * show. The scheduler knows how long it has run since.
 */
static __always_inline void switch_catch_up(struct task_struct *task, enum wait_kind kind,
                                            __u64 now)
{
    const int slot = sleep_is_profiled(kind) ? waiter_find(waiter_of(task, kind)) : -1;
    const struct wait *open = map_at(waits, slot);

    if (!open)
        return;
    const __u64 arrived = now - (task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime);

    switch_end_wait(slot,
                    open->stamp + STAMP_ONE_SWITCH == task_stamp(task, STAMP_SWITCHES) &&
                        arrived >= open->began && arrived <= now,
                    arrived > open->woken ? arrived : open->woken);
}

static __always_inline void switch_out(void *context, struct task_struct *task, enum wait_kind kind,
                                       enum wait_state wait_state, __u64 now)
{
    if (!sleep_counts_as(task, kind, wait_state))
        return;
    struct new_wait new = {.now = now, .waiter = waiter_of(task, kind)};
    wait_cache_hash(&new, task,
                    kind == WAIT_FUTEX
                        ? wait_cache_term(BY_INSTANCE, sleep_futex_instance(task) + 1ULL)
                        : wait_cache_term(BY_STATE, wait_state));
    if (wait_cache_begin(&new, task, STAMP_SWITCHES, 0))
        return;
    struct scratch *scratch = scratch_take(new.side, settings.wait_profiles[kind]);

    if (!scratch)
        return;
    sleep_describe(scratch, task, kind, wait_state);
    reply_note_own(scratch);
    wait_cache_miss(context, scratch, task, &new, STAMP_SWITCHES);
    scratch_release(scratch);
}

static __always_inline void switch_in(struct task_struct *task, enum wait_kind kind, __u64 now)
{
    const int slot = sleep_is_profiled(kind) ? waiter_find(waiter_of(task, kind)) : -1;
    struct wait *open = map_at(waits, slot);

    if (!open)
        return;
    /* If not, a switch was skipped, or the ID is another task's by now. */
    const bool same = open->stamp == task_stamp(task, STAMP_SWITCHES);

    if (!same || !wait_cache_end(open, slot, now))
        switch_end_wait(slot, same, now);
}

SEC("tp_btf/sched_switch")
int aggprof_switch(__u64 *arguments)
{
    struct task_struct *previous = AT(task_struct, arguments[1]);
    struct task_struct *next = AT(task_struct, arguments[2]);
    const __u32 task_state = (bool)arguments[0] /* preempted */ ? 0 : arguments[3];
    const bool leaves = state.counting && previous->pid && scope_includes(previous);
    /* A task can be moved out of a cgroup while it sleeps, but never out of a process tree. */
    const bool arrives = next->pid && (!settings.scope_tree || scope_is_marked(next->tgid));

    if (!leaves && !arrives)
        return 0;
    const __u64 now = bpf_ktime_get_ns();
    if (leaves) {
        switch_catch_up(previous, WAIT_OFFCPU, now);
        switch_catch_up(previous, WAIT_FUTEX, now);
    }
    if (leaves && !(arguments[3] & TASK_DEAD)) {
        switch_out(arguments, previous, WAIT_OFFCPU, sleep_state(task_state), now);
        switch_out(arguments, previous, WAIT_FUTEX, sleep_state(task_state), now);
    }
    if (arrives) {
        switch_in(next, WAIT_OFFCPU, now);
        switch_in(next, WAIT_FUTEX, now);
    }
    return 0;
}

SEC("tp_btf/sched_waking")
int aggprof_waking(__u64 *arguments)
{
    struct task_struct *task = AT(task_struct, arguments[0]);

    if (settings.scope_tree && !scope_is_marked(task->tgid))
        return 0;
    struct wait *wait = map_at(waits, waiter_find(waiter_of(task, WAIT_OFFCPU)));
    if (wait && !wait->woken && wait->key.labels.state != STATE_RUNQUEUE)
        wait->woken = bpf_ktime_get_ns();
    return 0;
}
