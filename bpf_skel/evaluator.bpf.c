#include "evaluator.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, PROFILES);
    __type(key, __u32);
    __type(value, struct filter);
} filters SEC(".maps");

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

/* Makes a test if its term is known, and notes the result; else gives the one noted before. */
__noinline bool filter_test(const struct filter_entry *entry, __u32 index, struct facts *facts)
{
    const __u64 bit = 1ULL << (index % FILTER_ENTRIES);

    if (!entry || !facts)
        return false;
    if (facts->known >> entry->term & 1)
        facts->held = entry_holds(entry, facts) ? facts->held | bit : facts->held & ~bit;
    return (facts->held & bit) != 0;
}

static long filter_step(__u32 index, struct evaluation *run)
{
    const struct filter_entry *entry = &run->filter->entries[at_most(index, FILTER_ENTRIES - 1)];
    struct facts *facts = run->facts;

    if (entry->op == OP_GROUP_BEGIN) {
        facts->in_group = true;
        facts->group_holds = false;
    } else if (entry->op == OP_GROUP_END) {
        facts->in_group = false;
        facts->passes = facts->group_holds;
    } else if (facts->in_group) {
        facts->group_holds |= filter_test(entry, index, facts);
    } else {
        facts->passes = filter_test(entry, index, facts);
    }
    return (long)at_most(!facts->passes, 1);
}

__noinline bool filter_passes(__u32 profile, struct facts *facts)
{
    struct evaluation run = {.filter = map_at(filters, profile), .facts = facts};

    if (!run.filter || !facts)
        return false;
    facts->in_group = false;
    facts->passes = true;
    bpf_loop(run.filter->length, filter_step, &run, 0);
    return facts->passes;
}
