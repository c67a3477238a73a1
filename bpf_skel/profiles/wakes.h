/*
 * When a sleeping task was woken, which is where its wait for a CPU begins. A hook on each wake-up
 * costs about as much as the one on each switch. So where waits are sampled, that time is worked
 * out afterwards from the scheduler's own sum of the task's waits for a CPU, its run delay.
 */
#pragma once

#include "tables/timed_waits.h"

/* In place of a task's run delay at the start of a wait, once the sum cannot be trusted. */
#define RUN_DELAY_SPOILT (~0ULL)

static __always_inline __u64 wake_run_delay(struct task_struct *task)
{
    return settings.reads_run_delay ? task->sched_info.run_delay : 0;
}

/* For a task that is off the CPU, and had the run delay `before` at `began`. 0 if it still sleeps.
 */
static __noinline __attribute__((unused)) __u64 wake_time(struct task_struct *task, __u64 before,
                                                          __u64 began, __u64 now)
{
    const __u64 queued = BPF_CORE_READ(task, sched_info.last_queued);
    const __u64 clock = BPF_CORE_READ(task, se.cfs_rq, rq, clock);
    const __u64 delay =
        BPF_CORE_READ(task, sched_info.run_delay) + (queued && clock > queued ? clock - queued : 0);

    if (delay < before || (delay == before && !queued))
        return 0;
    return now > began + (delay - before) + 1 ? now - (delay - before) - 1 : began + 1;
}

/* For an open wait. Only a sleep, in `offcpu`, has a state and is not already a wait for a CPU. */
static __always_inline void wake_note(struct wait *wait, struct task_struct *task, __u64 now)
{
    const __u32 wait_state = wait->key.labels.state;

    if (settings.reads_run_delay && !wait->woken && wait_state && wait_state != STATE_RUNQUEUE)
        wait->woken = wake_time(task, wait->run_delay, wait->began, now);
}

static __always_inline void wake_note_timed(struct timed_wait *timed, enum wait_kind kind,
                                            struct task_struct *task, __u64 now)
{
    if (settings.reads_run_delay && kind == WAIT_OFFCPU && timed->sleep.state != STATE_RUNQUEUE)
        timed->woken = wake_time(task, timed->sleep.run_delay, timed->began, now);
}
