#include "walks.h"
#include "blobs.h"

/*
 * Each nanosecond of walking costs a CPU this much waiting time per CPU that shares the budget, so
 * together they spend 0.4% of one. Time that was not used is saved, for up to four seconds.
 */
#define PRICE 250
#define CPUS_PER_BUDGET 8
#define SAVINGS_NS 4000000000LL
/* With each step of debt, half as many waits are walked. Those that matter more start later. */
#define DEBT_STEP_BITS 28
#define GRACE_STEPS 16

#define PRECEDENTS 512
#define GLANCE_WORDS 32

struct precedent {
    __u64 check; /* the site and the rest, mixed, so that an interrupted update matches nothing */
    __u64 stack, leaf;
    __u32 degraded, flags;
};

struct walker {
    __s64 paid_until;
    struct precedent precedents[PRECEDENTS];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct walker);
} walkers SEC(".maps");

static __always_inline bool walker_draws(const struct walker *walker, __u64 now, __s64 grace)
{
    const __s64 halvings = ((walker->paid_until - (__s64)now) >> DEBT_STEP_BITS) - grace;

    return halvings <= 0 ||
           (halvings < 32 && !(hash_mix(HASH_SEED, now) & ((1ULL << halvings) - 1)));
}

static __always_inline struct precedent *precedent_of(struct walker *walker, __u64 site)
{
    return &walker->precedents[at_most(site % PRECEDENTS, PRECEDENTS - 1)];
}

__noinline bool walk_is_affordable(__u64 now)
{
    const struct walker *walker = map_at(walkers, 0);

    return walker && walker_draws(walker, now, GRACE_STEPS);
}

__noinline bool walk_borrow(struct scratch *scratch, __u64 site, __u64 now)
{
    struct walker *walker = map_at(walkers, 0);

    if (!scratch || !walker || walker_draws(walker, now, 0))
        return false;
    const struct precedent precedent = *precedent_of(walker, site);
    if (precedent.check == (site ^ precedent.stack ^ precedent.leaf)) {
        scratch->key.stack = precedent.stack;
        scratch->key.leaf = precedent.leaf;
        scratch->key.flags = precedent.flags;
        scratch->degraded |= precedent.degraded;
    } else if (walker_draws(walker, now, GRACE_STEPS)) {
        return false;
    }
    scratch->degraded |= 1 << DEGRADED_NO_WALK;
    return true;
}

__noinline int walk_keep(struct scratch *scratch, __u64 site, __u64 started)
{
    struct walker *walker = map_at(walkers, 0);

    if (!scratch || !walker)
        return 0;
    struct row_key *key = &scratch->key;
    frames_finish(scratch);
    if (key->stack && !blob_store(scratch, BLOBS_STACKS, key->stack, 0, scratch->length))
        key->stack = 0;
    if (!site)
        return 0;
    *precedent_of(walker, site) = (struct precedent){site ^ key->stack ^ key->leaf, key->stack,
                                                     key->leaf, scratch->degraded, key->flags};

    const __s64 now = (__s64)bpf_ktime_get_ns();
    const __u32 sharing =
        settings.online_cpus < CPUS_PER_BUDGET ? settings.online_cpus : CPUS_PER_BUDGET;
    /* A walk that was interrupted or preempted did not really take that long. */
    const __u64 spent = at_most(now - started, 200000);
    if (!walker->paid_until || walker->paid_until < now - SAVINGS_NS)
        walker->paid_until = now - SAVINGS_NS;
    walker->paid_until += (__s64)(spent * PRICE * sharing);
    return 0;
}

__noinline __u64 walk_glance(__u64 sp, __u64 code, __u64 code_size)
{
    __u64 words[GLANCE_WORDS];
    __u64 hash = 0;

    if (!settings.user_memory || bpf_probe_read_user(words, sizeof(words), (void *)sp))
        return 0;
#pragma unroll
    for (int i = 0; i < GLANCE_WORDS; i++) {
        const __u64 offset = words[i] - code;
        __u64 inside = (offset - code_size) & ~offset;

        barrier_var(inside); /* no branch, or the verifier would try every combination */
        hash = hash * 0x9e3779b1 + (offset & (__u64)((__s64)inside >> 63));
    }
    return hash_mix(HASH_SEED, hash);
}
