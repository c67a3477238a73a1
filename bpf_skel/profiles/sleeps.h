/* What a task that is off the CPU waits for, as the `offcpu` and `futex` profiles see it. */
#pragma once

#include "profiles/wait_sampling.h"
#include "profiles/wakes.h"
#include "select/scope.h"

#define FUTEX_COMMAND_MASK 0x7f
/* WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2 */
#define FUTEX_WAITS (1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 13)

static __always_inline bool sleep_is_profiled(enum wait_kind kind)
{
    return settings.wait_profiles[kind] < PROFILES;
}

static __always_inline enum wait_state sleep_state(__u32 task_state)
{
    if (!task_state)
        return STATE_RUNQUEUE;
    return (task_state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE
               ? STATE_DISK
               : STATE_SLEEP;
}

/* From the arguments of sched_switch. */
static __always_inline enum wait_state sleep_state_at_switch(const __u64 *arguments)
{
    return sleep_state((bool)arguments[0] /* preempted */ ? 0 : arguments[3]);
}

static __always_inline bool sleep_may_begin(struct task_struct *task)
{
    return task->pid && scope_includes(task);
}

/* A task can be moved out of a cgroup while it sleeps, but never out of a process tree. */
static __always_inline bool sleep_may_end(struct task_struct *task)
{
    return task->pid && (!settings.scope_tree || scope_is_marked(task->tgid));
}

static __always_inline bool sleep_is_on_futex(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const long call = task_system_call(task);
    const __u32 command = arch_argument(regs, 1) & FUTEX_COMMAND_MASK;

    if (call == SYSTEM_CALL_RESTART) /* a timed wait that a stop signal broke into */
        return task->restart_block.futex.uaddr &&
               (__u64)BPF_CORE_READ(task, restart_block.futex.uaddr) == arch_argument(regs, 0);
    return call == SYSTEM_CALL_FUTEX_WAITV || call == SYSTEM_CALL_FUTEX_WAIT ||
           (call == SYSTEM_CALL_FUTEX && command < 32 && (FUTEX_WAITS >> command & 1));
}

static __always_inline bool sleep_counts_as(struct task_struct *task, enum wait_kind kind,
                                            enum wait_state wait_state)
{
    return sleep_is_profiled(kind) &&
           (kind == WAIT_OFFCPU || (wait_state == STATE_SLEEP && sleep_is_on_futex(task)));
}

static __always_inline __u32 sleep_futex_instance(struct task_struct *task)
{
    return wait_instance(keyed_mix(arch_argument(task_user_registers(task), 0), task->tgid));
}

static __always_inline __u64 sleep_terms(struct task_struct *task, enum wait_kind kind,
                                         enum wait_state wait_state)
{
    return kind == WAIT_FUTEX ? wait_cache_term(BY_INSTANCE, sleep_futex_instance(task) + 1ULL)
                              : wait_cache_term(BY_STATE, wait_state);
}

/* Where the thread entered the kernel: all of its place that can be had for next to nothing. */
static __always_inline __u32 sleep_site(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);

    return (arch_stack_pointer(regs) + (arch_instruction_pointer(regs) << 8) + task->pid) *
               CAPTURE_KEY.multiplier >>
           32;
}

/*
 * For the slot's user, and so without a lock. Returns false if it is to be an open wait. Where a
 * thread last waited long it is likely to again, and a stack is cheapest to take now.
 */
static __always_inline bool sleep_time(const struct budget *budget, struct timed_wait *timed,
                                       struct task_struct *task, enum wait_kind kind,
                                       enum wait_state wait_state, __u64 now)
{
    const __u64 waiter = waiter_of(task, kind), stamp = task_stamp(task, STAMP_SWITCHES);
    const __u32 site = sleep_site(task);

    if (timed->sleep.long_site == site || !budget_samples(budget, kind, now))
        return false;
    timed->began = now | TIMED_WAITING;
    timed->stamp = stamp;
    timed->woken = 0;
    timed->sleep.run_delay = wake_run_delay(task);
    timed->sleep.site = site;
    timed->sleep.state = wait_state;
    STORE_RELEASE(timed->waiter, waiter); /* pairs with the load in on_demand/sleepers.bpf.c */
    return true;
}

/* When a kept wait's task was woken, if that splits the wait in two; else 0. */
static __always_inline __u64 sleep_woken(const struct timed_wait *timed)
{
    const __u64 woken = timed->woken;

    return woken > timed->began && woken <= timed->sleep.ended ? woken : 0;
}

static __always_inline void sleep_describe(struct scratch *scratch, struct task_struct *task,
                                           enum wait_kind kind, enum wait_state wait_state)
{
    scratch_reset(scratch);
    task_describe(scratch, task, settings.wait_profiles[kind]);
    if (kind == WAIT_FUTEX) {
        scratch->facts.values[TERM_ADDR] = arch_argument(task_user_registers(task), 0);
        scratch->key.labels.instance = sleep_futex_instance(task);
    } else {
        scratch->key.labels.state = wait_state;
        scratch->wait.run_delay = wake_run_delay(task);
    }
}
