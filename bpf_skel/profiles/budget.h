/*
 * Bounds what the profiles of waits spend on each CPU. Work is paid for in time: at a budget of
 * 0.1%, a microsecond of it costs a millisecond. An account that is paid up to some time in the
 * future is in debt, and does less the deeper that is.
 */
#pragma once

#include "tables/timed_waits.h"

/* There is one for counting each kind of wait, and then these. */
enum account {
    ACCOUNT_WALKS = WAIT_KINDS,
    ACCOUNT_ALL,
    ACCOUNTS
};

#define LONG_WAIT_NS 10000000 /* always counted */

/* With each step of debt, half as many waits are kept: one in 2^9 ns of waiting to one in 2^28. */
#define KEEP_STEP_BITS 25
#define LEAST_GAP_BITS 9
#define KEEP_STEPS 19

/* The same for walks. */
#define WALK_STEP_BITS 28

/* Walks that matter more than most are let off so many steps. */
enum grace {
    GRACE_NONE = 0,
    GRACE_PREEMPTED = 8, /* at a new site: preemption comes at ever new ones */
    GRACE_LONG = 8,      /* at a site that has a stack to borrow */
    GRACE_NEW_SITE = 16,
    GRACE_LONG_AT_NEW_SITE = 64
};

/*
 * Waits are sampled as a timer samples a CPU. Those of one stratum are laid end to end, and the one
 * in which a gap runs out stands for the whole gap. So a stratum's total is right to within a gap.
 */
struct stratum {
    __u32 left, gap;
};

/* A gap that is so many times the mean was drawn at another rate. */
#define STALE_GAP 4

#define STRATUM_BITS 8

struct budget {
    __s64 paid[ACCOUNTS];
    __u64 last_payment;
    /* For a spinlock, and for an rwlock, inside whose wait that can come. */
    struct timed_wait spins[2] __attribute__((aligned(64)));
    struct stratum strata[WAIT_KINDS][1 << STRATUM_BITS];
} __attribute__((aligned(64)));

CPU_ARRAY(budgets, struct budget, 1);

static __always_inline struct budget *budget_own(void)
{
    return cpu_array_at(budgets, 0);
}

/* The same, but NULL unless waits are sampled and the CPU has it to itself. */
static __always_inline struct budget *budget_unshared(void)
{
    return settings.timed_slots ? map_at(budgets, bpf_get_smp_processor_id()) : NULL;
}

static __always_inline __s64 budget_debt(const struct budget *budget, __u32 account, __u64 now)
{
    return budget ? budget->paid[account] - (__s64)now : 0;
}

/* Pays for all that this CPU has done since a time, but for what it has paid for meanwhile. */
int budget_pay(__u32 account, __u64 since);

/* Counting is free unless waits are sampled. */
static __always_inline void budget_pay_for_counting(enum wait_kind kind, __u64 since)
{
    if (settings.timed_slots)
        budget_pay(kind, since);
}

static __always_inline bool budget_allows_walk(__u64 now, enum grace grace)
{
    const __s64 halvings =
        (budget_debt(budget_own(), ACCOUNT_WALKS, now) >> WALK_STEP_BITS) - grace;

    return halvings <= 0 || (halvings < 32 && !(keyed_word(now) & ((1ULL << halvings) - 1)));
}

/* Waits share a stratum if they have the same lock; or the same site, and length within a factor of two. */
static __always_inline struct stratum *budget_stratum(struct budget *budget, enum wait_kind kind,
                                                      __u64 site, __u64 length)
{
    __u64 octave = kind == WAIT_LOCK ? 0 : length >> 8;

    for (int shift = 1; shift <= 8; shift *= 2)
        octave |= octave >> shift;
    return &budget->strata[kind]
                          [(site + (octave << 20)) * CAPTURE_KEY.multiplier >> (64 - STRATUM_BITS)];
}

/* What a gap should be just now; or 0 if a wait of this length stands only for itself. */
static __always_inline __u64 budget_mean_gap(const struct budget *budget, enum wait_kind kind,
                                             __u64 length, __u64 now)
{
    const __s64 debt = budget->paid[kind] - (__s64)now;
    const __u64 mean = 1ULL << LEAST_GAP_BITS << at_most(debt >> KEEP_STEP_BITS, KEEP_STEPS);

    return debt <= 0 || length >= LONG_WAIT_NS || length >= mean / 2 ? 0 : mean;
}

/* Lays a wait that has just ended in its stratum's gap, and returns true, if it fits there. */
static __always_inline bool budget_passes_over(struct budget *budget, enum wait_kind kind,
                                               __u64 site, __u64 length, __u64 now)
{
    struct stratum *stratum = budget_stratum(budget, kind, site, length);
    const __u64 mean = budget_mean_gap(budget, kind, length, now);

    if (!mean || stratum->gap > mean * STALE_GAP || stratum->left < length)
        return false;
    stratum->left -= length;
    return true;
}

/* For any wait that has just ended: whether to keep it, and as what. */
bool budget_keeps(struct scale *scale, enum wait_kind kind, __u64 site, __u64 length, __u64 now);
