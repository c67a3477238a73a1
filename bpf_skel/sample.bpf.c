/* The program behind the `cpu` profile: one timer per CPU, and one row update per tick. */
#include "frames.h"
#include "rows.h"
#include "scope.h"
#include "task.h"

#define THROTTLED (~0ULL) /* the kernel's MAX_INTERRUPTS */

struct timer {
    __u64 event;    /* the kernel's perf_event; a new one starts afresh */
    __s64 expected; /* when the next tick is due */
    bool throttled; /* the last tick made the kernel pause the timer */
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, PROFILES);
    __type(key, __u32);
    __type(value, struct timer);
} timers SEC(".maps");

struct absent_ticks {
    __u64 skipped; /* due since the last run, yet they never came here */
    __u64 missed;  /* about to be passed over, because this one is so late */
    bool throttled;
};

/* The kernel keeps no count of the ticks that a program does not get, but its timer shows them. */
static __always_inline struct absent_ticks timer_advance(void *context, __u32 profile, __u64 period)
{
    struct perf_event *event = BPF_CORE_READ(AT(bpf_perf_event_data_kern, context), event);
    const __s64 due = BPF_CORE_READ(event, hw.hrtimer._softexpires);
    const __s64 late = (__s64)bpf_ktime_get_ns() - due;
    struct timer *timer = map_at(timers, profile);
    struct absent_ticks absent = {};

    if (!timer || !period)
        return absent;
    if (late > 0)
        absent.missed = (__u64)late / period;
    if (timer->event == (__u64)event && due > timer->expected)
        absent.skipped = (__u64)(due - timer->expected) / period;
    absent.throttled = timer->throttled;

    timer->event = (__u64)event;
    timer->expected = due + (__s64)((absent.missed + 1) * period);
    timer->throttled = BPF_CORE_READ(event, hw.interrupts) == THROTTLED;
    return absent;
}

/*
 * The idle task runs on its own stack. Interrupts and softirqs that land on it run on the CPU's
 * interrupt stack, and are work.
 */
static __always_inline bool sample_is_idle(struct task_struct *task, const struct pt_regs *regs)
{
    if (task->pid)
        return false;
    const __u64 sp = arch_stack_pointer(regs);
    return sp >= (__u64)BPF_CORE_READ(task, stack) && sp <= (__u64)bpf_task_pt_regs(task);
}

static __always_inline void sample_count(struct bpf_perf_event_data *context,
                                         struct task_struct *task, __u32 side, __u32 profile,
                                         __u64 period)
{
    struct scratch *scratch = scratch_take(side);

    if (!scratch) {
        row_count_last(side, profile, period);
        return;
    }
    task_describe(scratch, task, profile);
    if (!arch_in_user_mode(&context->regs))
        frames_add_kernel(scratch, context);
    frames_add_user(scratch, task);
    frames_finish(scratch);
    row_count(scratch, period);
    scratch_release(scratch);
}

/* Returns 0, so that the kernel writes no sample record. */
SEC("perf_event")
int aggprof_sample(struct bpf_perf_event_data *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u32 profile = bpf_get_attach_cookie(context);
    const __u64 period = context->sample_period;

    if (sample_is_idle(task, &context->regs) || !scope_includes(task)) {
        timer_advance(context, profile, period);
        return 0;
    }
    const __u32 side = side_active();
    sample_count(context, task, side, profile, period);

    /* Last, as the time that the sample took can make the timer miss a tick too. */
    const struct absent_ticks absent = timer_advance(context, profile, period);
    if (absent.missed)
        row_count_lost(side, profile, LOST_MISSED, absent.missed);
    if (absent.skipped)
        row_count_lost(side, profile, absent.throttled ? LOST_THROTTLED : LOST_RECURSION,
                       absent.skipped);
    return 0;
}
