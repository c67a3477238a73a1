/*
 * The common path of a wait under a budget: a timestamp as it begins, and at its end a step along
 * its stratum's gap. These programs are attached in place of those in locks.bpf.c and
 * switches.bpf.c, and hand all else over to them. Being small, they take few cache lines.
 */
#include "profiles/lock_labels.h"
#include "profiles/sleeps.h"

/* A timed spin that is older, when another begins on its CPU, has missed its end. */
#define LONGEST_SPIN_NS 1000000000

/* A program can hand over only to one for the same tracepoint. */
#define HANDOVER(name) ARRAY_MAP(name##_map, BPF_MAP_TYPE_PROG_ARRAY, 0, __u32, 1) name SEC(".maps")

HANDOVER(to_contend);
HANDOVER(to_acquire);
HANDOVER(to_switch);

static __always_inline bool timestamp_pass_over(struct budget *budget, struct timed_wait *timed,
                                                enum wait_kind kind, __u64 site, __u64 now)
{
    if (!budget_passes_over(budget, kind, site, timed_wait_length(timed, now), now))
        return false;
    timed_wait_free(timed);
    return true;
}

/* Only an interrupt can race for the slot. */
static __always_inline bool timestamp_begin_spin(struct budget *budget, __u64 address, __u32 flags)
{
    struct timed_wait *timed = flags == LOCK_SPIN ? &budget->spins[0] : &budget->spins[1];
    const __u64 now = bpf_ktime_get_ns();

    if (unlikely(timed->waiter)) {
        if (timed->waiter != address && timed_wait_length(timed, now) < LONGEST_SPIN_NS)
            return false;
        wait_sample_abandon(timed, WAIT_LOCK);
    }
    if (budget_debt(budget, WAIT_LOCK, now) <= 0)
        return false;
    timed->began = now;
    barrier();
    timed->waiter = address;
    barrier(); /* from here on an interrupt leaves it alone */
    timed->began = now | TIMED_WAITING;
    timed->stamp = 0;
    timed->lock.address = address;
    timed->lock.flags = flags;
    return true;
}

SEC("tp_btf/contention_begin")
int aggprof_spin(__u64 *arguments)
{
    if (!scope_includes(bpf_get_current_task_btf()))
        return 0;
    struct budget *budget = budget_unshared();

    if (!budget || !lock_spins(arguments[1]) ||
        !timestamp_begin_spin(budget, arguments[0], arguments[1]))
        bpf_tail_call(arguments, &to_contend, 0);
    return 0;
}

SEC("tp_btf/contention_end")
int aggprof_spun(__u64 *arguments)
{
    struct budget *budget = budget_unshared();
    const __u64 address = arguments[0];

    if (budget) {
        struct timed_wait *timed = &budget->spins[0];

        if (timed->waiter != address)
            timed = &budget->spins[1];
        if (timed->waiter == address) {
            timed->woken = bpf_ktime_get_ns();
            if (timestamp_pass_over(budget, timed, WAIT_LOCK, address, timed->woken))
                return 0;
        }
    }
    bpf_tail_call(arguments, &to_acquire, 0);
    return 0;
}

static __always_inline bool timestamp_switch_in(struct budget *budget, struct task_struct *task,
                                                __u64 now)
{
    struct timed_wait *timed = timed_wait_of(task, WAIT_OFFCPU);

    return timed && timed->waiter == waiter_of(task, WAIT_OFFCPU) &&
           timestamp_pass_over(budget, timed, WAIT_OFFCPU, timed->sleep.site, now);
}

static __always_inline bool timestamp_switch_out(struct budget *budget, __u64 *arguments, __u64 now)
{
    struct task_struct *task = AT(task_struct, arguments[1]);
    struct timed_wait *timed = timed_wait_of(task, WAIT_OFFCPU);

    return timed && sleep_is_caught_up(timed, task) && !(arguments[3] & TASK_DEAD) &&
           sleep_time(budget, timed, task, WAIT_OFFCPU, sleep_state_at_switch(arguments), now);
}

/* For `offcpu` without `futex`. It comes to no harm if the other program ends the wait again. */
SEC("tp_btf/sched_switch")
int aggprof_stamp(__u64 *arguments)
{
    const bool leaves = sleep_may_begin(AT(task_struct, arguments[1]));
    const bool arrives = sleep_may_end(AT(task_struct, arguments[2]));

    if (!leaves && !arrives)
        return 0;
    const __u64 now = bpf_ktime_get_ns();
    struct budget *budget = budget_unshared();

    if (!budget || (arrives && !timestamp_switch_in(budget, AT(task_struct, arguments[2]), now)) ||
        (leaves && !timestamp_switch_out(budget, arguments, now)))
        bpf_tail_call(arguments, &to_switch, 0);
    return 0;
}
