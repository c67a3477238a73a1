#include "profiles/wait_stacks.h"
#include "tables/stacks.h"

/*
 * Each nanosecond of walking costs a CPU this much waiting time per CPU that shares the budget, so
 * together they spend 0.4% of one. Time that was not used is saved, for up to four seconds.
 */
#define PRICE 250
#define CPUS_PER_BUDGET 8
#define SAVINGS_NS 4000000000LL

#define CACHED_SITES 512

/* The stack that was walked last at a site. */
struct last_stack {
    __u64 check; /* the site and the rest, mixed, so that an interrupted update matches nothing */
    __u64 stack, leaf;
    __u32 degraded, flags;
};

PER_CPU_ARRAY(last_stacks, struct last_stack, CACHED_SITES);

__noinline bool wait_stack_borrow(struct scratch *scratch, __u64 site, __u64 now)
{
    const struct last_stack *latest = map_at(last_stacks, site % CACHED_SITES);

    if (!scratch || !latest || wait_stack_may_walk(now, 0))
        return false;
    const struct last_stack last = *latest;
    /* Preemption comes at ever new sites, which must not use up what a rare sleep needs. */
    const __s64 grace = scratch->key.labels.state == STATE_RUNQUEUE ? GRACE_STEPS / 2 : GRACE_STEPS;

    if (last.check == (site ^ last.stack ^ last.leaf)) {
        scratch->key.stack = last.stack;
        scratch->key.leaf = last.leaf;
        scratch->key.labels.flags |= last.flags & ROW_TRUNCATED;
        scratch->degraded |= last.degraded;
    } else if (wait_stack_may_walk(now, grace)) {
        return false;
    }
    scratch->degraded |= 1 << DEGRADED_NO_WALK;
    return true;
}

__noinline int wait_stack_keep(struct scratch *scratch, __u64 site, __u64 started)
{
    struct last_stack *latest = map_at(last_stacks, site % CACHED_SITES);
    __s64 *paid = map_at(budget_spent, 0);

    if (!scratch || !latest || !paid)
        return 0;
    struct row_key *key = &scratch->key;
    if (key->stack && !stack_store(scratch))
        key->stack = 0;
    if (!site)
        return 0;
    /* The site was made without the language's frames, so it would stand for any of them. */
    if (!scratch->language.is_new)
        *latest = (struct last_stack){site ^ key->stack ^ key->leaf, key->stack, key->leaf,
                                      scratch->degraded, key->labels.flags};

    const __s64 now = (__s64)bpf_ktime_get_ns();
    const __u32 sharing =
        settings.online_cpus < CPUS_PER_BUDGET ? settings.online_cpus : CPUS_PER_BUDGET;
    /* A walk that was interrupted or preempted did not really take that long. */
    const __u64 spent = at_most(now - started, 200000);
    if (!*paid || *paid < now - SAVINGS_NS)
        *paid = now - SAVINGS_NS;
    *paid += (__s64)(spent * PRICE * sharing);
    return 0;
}
