#include "profiles/wait_stacks.h"
#include "tables/blobs.h"

/*
 * Each nanosecond of walking costs a CPU this much waiting time per CPU that shares the budget, so
 * together they spend 0.4% of one. Time that was not used is saved, for up to four seconds.
 */
#define PRICE 250
#define CPUS_PER_BUDGET 8
#define SAVINGS_NS 4000000000LL

#define PRECEDENTS 512

struct precedent {
    __u64 check; /* the site and the rest, mixed, so that an interrupted update matches nothing */
    __u64 stack, leaf;
    __u32 degraded, flags;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, PRECEDENTS);
    __type(key, __u32);
    __type(value, struct precedent);
} precedents SEC(".maps");

__noinline bool walk_borrow(struct scratch *scratch, __u64 site, __u64 now)
{
    const struct precedent *latest = map_at(precedents, site % PRECEDENTS);

    if (!scratch || !latest || walk_is_due(now))
        return false;
    const struct precedent precedent = *latest;
    /* Preemption comes at ever new sites, which must not use up what a rare sleep needs. */
    const __s64 grace = scratch->key.state == STATE_RUNQUEUE ? GRACE_STEPS / 2 : GRACE_STEPS;

    if (precedent.check == (site ^ precedent.stack ^ precedent.leaf)) {
        scratch->key.stack = precedent.stack;
        scratch->key.leaf = precedent.leaf;
        scratch->key.flags = precedent.flags;
        scratch->degraded |= precedent.degraded;
    } else if (walk_draws(now, grace)) {
        return false;
    }
    scratch->degraded |= 1 << DEGRADED_NO_WALK;
    return true;
}

__noinline int walk_keep(struct scratch *scratch, __u64 site, __u64 started)
{
    struct precedent *latest = map_at(precedents, site % PRECEDENTS);
    __s64 *paid = map_at(paid_until, 0);

    if (!scratch || !latest || !paid)
        return 0;
    struct row_key *key = &scratch->key;
    frames_finish(scratch);
    if (key->stack && !blob_store(scratch, BLOBS_STACKS, key->stack, 0, scratch->length))
        key->stack = 0;
    if (!site)
        return 0;
    *latest = (struct precedent){site ^ key->stack ^ key->leaf, key->stack, key->leaf,
                                 scratch->degraded, key->flags};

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
