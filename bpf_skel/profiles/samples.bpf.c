/* The program behind every perf event: timers, software and hardware counters, breakpoints. */
#include "profiles/callchain.h"
#include "profiles/lost_samples.h"
#include "select/evaluator.h"
#include "select/scope.h"
#include "tables/rows.h"
#include "tables/sides.h"

struct sample {
    __u32 profile, flags;
    __u64 id, weight;
};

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

static __always_inline bool sample_is_in_guest(const struct sample *sample,
                                               struct task_struct *task)
{
    return (sample->flags & PROFILE_INTERRUPTS) && (task->flags & PF_VCPU);
}

static __always_inline bool sample_is_in_scope(struct bpf_perf_event_data *context,
                                               const struct sample *sample,
                                               struct task_struct *task)
{
    if ((sample->flags & PROFILE_TIMER) && sample_is_idle(task, AT(pt_regs, &context->regs)))
        return false;
    if (sample->flags & (sample_is_in_guest(sample, task) ? PROFILE_NO_GUEST : PROFILE_NO_HOST))
        return false;
    return state.counting && scope_includes(task);
}

/* The registers are always the host's. Where the kernel has asked a guest for its own, use that. */
static __always_inline __u64 sample_ip(struct bpf_perf_event_data *context)
{
    struct perf_sample_data *data = BPF_CORE_READ(AT(bpf_perf_event_data_kern, context), data);
    __u64 ip = arch_instruction_pointer(AT(pt_regs, &context->regs));

    barrier_var(ip); /* the verifier refuses one instruction that loads from either place */
    return sample_data_is_filled() ? BPF_CORE_READ(data, ip) : ip;
}

/* The marker of the leaf's context. */
static __always_inline __u64 sample_context(struct bpf_perf_event_data *context,
                                            const struct sample *sample, struct task_struct *task)
{
    if (!sample_is_in_guest(sample, task))
        return arch_in_user_mode(AT(pt_regs, &context->regs)) ? PERF_CONTEXT_USER
                                                              : PERF_CONTEXT_KERNEL;
    const __u64 ip = sample_ip(context);
    if (ip == arch_instruction_pointer(AT(pt_regs, &context->regs)))
        return PERF_CONTEXT_GUEST;
    return ip >> 63 ? PERF_CONTEXT_GUEST_KERNEL : PERF_CONTEXT_GUEST_USER;
}

static __always_inline bool sample_passes(struct bpf_perf_event_data *context,
                                          const struct sample *sample, struct task_struct *task,
                                          struct facts *facts)
{
    facts->present = filter_terms(sample->profile);
    FACT(facts, TERM_ADDR, context->addr);
    FACT(facts, TERM_PERIOD, sample->weight);
    FACT(facts, TERM_ID, sample->id);
    FACT(facts, TERM_IP, sample_ip(context));
    FACT(facts, TERM_CONTEXT, CONTEXT_BIT(sample_context(context, sample, task)));
    facts_of_task(facts, task);
    if (facts->present & SAMPLE_DATA_TERMS) {
        struct perf_sample_data *data = BPF_CORE_READ(AT(bpf_perf_event_data_kern, context), data);

        FACT(facts, TERM_PHYS_ADDR, BPF_CORE_READ(data, phys_addr));
        FACT(facts, TERM_DATA_PAGE_SIZE, BPF_CORE_READ(data, data_page_size));
        FACT(facts, TERM_CODE_PAGE_SIZE, BPF_CORE_READ(data, code_page_size));
        FACT(facts, TERM_WEIGHT, BPF_CORE_READ(data, weight.full));
        FACT(facts, TERM_TRANSACTION, BPF_CORE_READ(data, txn));
        FACT(facts, TERM_DATA_SOURCE, BPF_CORE_READ(data, data_src.val));
    }
    return filter_passes(sample->profile, facts);
}

static __always_inline void sample_count(struct bpf_perf_event_data *context,
                                         const struct sample *sample, struct task_struct *task,
                                         struct scratch *scratch)
{
    if (filter_terms(sample->profile) && !sample_passes(context, sample, task, &scratch->facts)) {
        counters_add_filtered(scratch->side, sample->profile, 1);
        return;
    }
    task_describe(scratch, task, sample->profile);
    if (arch_in_user_mode(AT(pt_regs, &context->regs))) {
        callchain_add_user(scratch, task, AT(pt_regs, &context->regs));
    } else {
        /* A guest's address is none of the host's business, so its one frame has only its mode. */
        if (sample_is_in_guest(sample, task))
            frames_add(scratch, FRAME_GUEST, -sample_context(context, sample, task));
        callchain_add(scratch, context, task);
    }
    scratch->sum = (struct sum){.count = 1, .total = sample->weight};
    row_count_sample(scratch);
}

/* Returns 0, so that the kernel writes no sample record. */
SEC("perf_event")
int aggprof_sample(struct bpf_perf_event_data *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u64 cookie = bpf_get_attach_cookie(context);
    const __u64 period = context->sample_period;
    struct sample sample = {
        .profile = cookie % PROFILES, .id = cookie / PROFILES, .weight = period};
    struct lost_samples lost = {};
    const __u32 side = side_active();

    sample.flags = profile_settings(sample.profile)->flags;
    if (sample.flags & PROFILE_TIMER)
        counters_add_spent(side, sample.profile, -bpf_ktime_get_ns());
    else
        sample.weight = lost_samples_of_counter(context, sample.profile, sample.id, period, &lost);
    const bool in_scope = sample_is_in_scope(context, &sample, task);
    if (in_scope) {
        struct scratch *scratch = scratch_take(side, sample.profile);

        if (scratch) {
            sample_count(context, &sample, task, scratch);
            scratch_release(scratch);
        }
    }
    /* Last, as the time that the sample took can make a timer miss a tick too. */
    if (sample.flags & PROFILE_TIMER) {
        const __u64 now = bpf_ktime_get_ns();

        counters_add_spent(side, sample.profile, now);
        lost_samples_of_timer(context, sample.profile, sample.id, period, now, &lost);
    }

    /* Whose the lost samples were is not known, so they go with their neighbour. */
    if (in_scope && lost.missed)
        counters_add_lost(side, sample.profile, LOST_MISSED, lost.missed);
    if (in_scope && lost.skipped)
        counters_add_lost(side, sample.profile, lost.throttled ? LOST_THROTTLED : LOST_RECURSION,
                          lost.skipped);
    return 0;
}
