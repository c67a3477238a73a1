#include "select/evaluator.h"

ARRAY(filters, struct filter, PROFILES);

struct evaluation {
    const struct filter *filter;
    struct facts *facts;
};

static __always_inline bool entry_holds(const struct filter_entry *entry, const struct facts *facts)
{
    const __u64 fact = facts->values[at_most(entry->term, TERMS - 1)] & entry->part;

    switch (entry->op) {
    case OP_EQUAL:
        return fact == entry->value;
    case OP_NOT_EQUAL:
        return fact != entry->value;
    case OP_GREATER:
        return fact > entry->value;
    case OP_GREATER_OR_EQUAL:
        return fact >= entry->value;
    case OP_LESS:
        return fact < entry->value;
    case OP_LESS_OR_EQUAL:
        return fact <= entry->value;
    default:
        return fact & entry->value;
    }
}

/* Makes a test if its term is present, and notes the result; else gives the one noted before. */
static __always_inline bool filter_test(const struct filter_entry *entry, __u32 index,
                                        struct facts *facts)
{
    const __u64 bit = 1ULL << (index % FILTER_ENTRIES);

    if (facts->present >> entry->term & 1)
        facts->held = entry_holds(entry, facts) ? facts->held | bit : facts->held & ~bit;
    return (facts->held & bit) != 0;
}

static __always_inline void filter_step(const struct filter *filter, __u32 index,
                                        struct facts *facts)
{
    const struct filter_entry *entry = &filter->entries[at_most(index, FILTER_ENTRIES - 1)];

    if (entry->op == OP_GROUP_BEGIN) {
        facts->in_group = true;
        facts->group_holds = false;
    } else if (entry->op == OP_GROUP_END) {
        facts->in_group = false;
        facts->passes = facts->group_holds;
    } else {
        const bool holds = filter_test(entry, index, facts);

        facts->group_holds |= holds;
        facts->passes = holds || facts->in_group;
    }
}

static long filter_step_on(__u32 round, struct evaluation *run)
{
    filter_step(run->filter, round + 1, run->facts);
    return (long)at_most(!run->facts->passes, 1);
}

__noinline bool filter_passes(__u32 profile, struct facts *facts)
{
    struct evaluation run = {.filter = map_at(filters, profile), .facts = facts};

    if (!run.filter || !facts)
        return false;
    facts->in_group = false;
    facts->passes = true;
    /* The first test often settles it, and a round of the loop costs more than a test. */
    if (run.filter->length)
        filter_step(run.filter, 0, facts);
    if (facts->passes && run.filter->length > 1)
        bpf_loop(run.filter->length - 1, filter_step_on, &run, 0);
    return facts->passes;
}
