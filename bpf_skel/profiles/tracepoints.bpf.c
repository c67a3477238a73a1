/*
 * The programs behind tracepoint events, to which a perf_event program cannot attach. One is
 * attached once for all CPUs, and sees every hit, so it applies the period itself.
 */
#include "profiles/callchain.h"
#include "select/evaluator.h"
#include "select/scope.h"
#include "tables/rows.h"
#include "tables/sides.h"

/* Hits in scope since the last sample. Tracepoint programs do not nest on one CPU. */
PER_CPU_ARRAY(tracepoint_hits, __u64, PROFILES);

static __always_inline bool tracepoint_is_due(__u32 profile, __u64 period)
{
    __u64 *hits = period > 1 ? map_at(tracepoint_hits, profile) : NULL;

    if (hits && ++*hits < period)
        return false;
    if (hits)
        *hits = 0;
    return true;
}

static __always_inline bool tracepoint_passes(void *context, __u32 profile,
                                              struct task_struct *task, struct facts *facts)
{
    facts->present = filter_terms(profile);
    FACT(facts, TERM_PERIOD, profile_settings(profile)->period);
    FACT(facts, TERM_ID, bpf_get_attach_cookie(context) / PROFILES);
    facts_of_task(facts, task);
    return filter_passes(profile, facts);
}

static __always_inline void tracepoint_count(void *context, __u32 profile)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u64 period = profile_settings(profile)->period;

    if (!state.counting || !scope_includes(task) || !tracepoint_is_due(profile, period))
        return;
    struct scratch *scratch = scratch_take(side_active(), profile);
    if (!scratch)
        return;
    if (filter_terms(profile) && !tracepoint_passes(context, profile, task, &scratch->facts)) {
        counters_add_filtered(scratch->side, profile, 1);
    } else {
        task_describe(scratch, task, profile);
        callchain_add(scratch, context, task);
        scratch->sum = (struct sum){.count = 1, .total = period};
        row_count_sample(scratch);
    }
    scratch_release(scratch);
}

/*
 * Each profile has its own program, as the kernel counts skipped runs per program and attaches one
 * only once to a tracepoint. It returns 1: 0 would hide the event from every other tool.
 */
#define TRACE_PROGRAM(profile)                                  \
    SEC("tracepoint") int aggprof_trace##profile(void *context) \
    {                                                           \
        tracepoint_count(context, profile);                     \
        return 1;                                               \
    }
#define TRACE_PROGRAMS(a, b, c, d) \
    TRACE_PROGRAM(a) TRACE_PROGRAM(b) TRACE_PROGRAM(c) TRACE_PROGRAM(d)

TRACE_PROGRAMS(0, 1, 2, 3)
TRACE_PROGRAMS(4, 5, 6, 7)
TRACE_PROGRAMS(8, 9, 10, 11)
TRACE_PROGRAMS(12, 13, 14, 15)
_Static_assert(PROFILES == 16, "each profile needs a tracepoint program");
