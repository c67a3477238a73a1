/* What a task that is off the CPU waits for, as the `offcpu` and `futex` profiles see it. */
#pragma once

#include "tables/open_waits.h"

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
    }
}
