/*
 * Bounds what the profiles of waits spend on each CPU. Work is paid for in time: at a budget of
 * 0.1%, a microsecond of it costs a millisecond. Each kind of wait has an account, which sets how
 * many of its short waits are kept. Walks that could be done without have one more.
 */
#pragma once

#include "tables/timed_waits.h"

#define LONG_WAIT_NS 10000000 /* always counted */

/*
 * Waits are sampled as a timer samples a CPU. Those of one stratum are laid end to end and cut into
 * intervals, and the wait at a random offset in each stands for all of it. The offset stays the
 * same, so a stratum's total is right to within one interval.
 */
struct stratum {
    __u32 left;   /* to the next such point */
    __u16 offset; /* in 65536ths */
    __u16 bits;   /* the logarithm of the length of that point's interval */
};

#define STRATUM_BITS 8
#define MOST_INTERVAL_BITS 30
/* A stratum starts afresh if its interval is this many doublings from its account's. */
#define STALE_BITS 3

struct account {
    __u64 until; /* it samples until this time, and then takes stock */
    __u32 bits;  /* as in a stratum; 0 while every wait is counted */
    __u32 limit; /* a wait of this length stands only for itself */
};

/* What an account has paid since it last took stock. */
struct payments {
    __u64 since;
    __u64 cost, count; /* for the waits that it could keep fewer of */
    __u64 fixed_cost;  /* for the others, which are mostly long */
};

struct budget {
    struct account accounts[WAIT_KINDS];
    __s64 walks_paid; /* up to this time */
    __u64 last_payment;
    /* For a spinlock, and for an rwlock, inside whose wait that can come. */
    struct timed_wait spins[2];
    struct stratum strata[WAIT_KINDS][1 << STRATUM_BITS];
    struct payments payments[WAIT_KINDS];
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

static __always_inline bool budget_samples(const struct budget *budget, enum wait_kind kind,
                                           __u64 now)
{
    return budget && now < budget->accounts[kind].until;
}

/* Waits share a stratum if they have one lock; or one site, and a length within a factor of two. */
static __always_inline struct stratum *budget_stratum(struct budget *budget, enum wait_kind kind,
                                                      __u64 site, __u64 length)
{
    __u64 octave = kind == WAIT_LOCK ? 0 : length >> 8;

    for (int shift = 1; shift <= 8; shift *= 2)
        octave |= octave >> shift;
    return &budget->strata[kind]
                          [(site + (octave << 20)) * CAPTURE_KEY.multiplier >> (64 - STRATUM_BITS)];
}

static __always_inline bool stratum_is_stale(const struct stratum *stratum,
                                             const struct account *account)
{
    return stratum->bits - account->bits + STALE_BITS - 1 >= 2 * STALE_BITS - 1;
}

/* Lays a wait that has just ended in its stratum, and returns true, if others stand for it. */
static __always_inline bool budget_passes_over(struct budget *budget, enum wait_kind kind,
                                               __u64 site, __u64 length)
{
    const struct account *account = &budget->accounts[kind];
    struct stratum *stratum = budget_stratum(budget, kind, site, length);

    if (length >= account->limit || stratum_is_stale(stratum, account) || stratum->left < length)
        return false;
    stratum->left -= length;
    return true;
}

/* For any wait that has just ended: whether to keep it, and as what. */
bool budget_keeps(struct scale *scale, enum wait_kind kind, __u64 site, __u64 length, __u64 now);

/* These two pay for all that this CPU has done since a time, but for what has been paid for since.
 */
int budget_pay(enum wait_kind kind, __u64 since, bool was_sampled);
int budget_pay_for_walk(__u64 since);

/* For an open wait. Without a budget, that is free. */
static __always_inline void budget_pay_for_counting(enum wait_kind kind, __u64 since)
{
    if (settings.timed_slots)
        budget_pay(kind, since, false);
}

/* With each step that the account for walks is in debt, half as many are made. */
#define WALK_STEP_BITS 28

/* Walks that matter more than most are let off so many steps. */
enum grace {
    GRACE_NONE = 0,
    GRACE_PREEMPTED = 8, /* at a new site: preemption comes at ever new ones */
    GRACE_LONG = 8,      /* at a site that has a stack to borrow */
    GRACE_NEW_SITE = 16,
    GRACE_LONG_AT_NEW_SITE = 224 /* a minute's worth, as each window starts with no sites */
};

static __always_inline bool budget_allows_walk(__u64 now, enum grace grace)
{
    const struct budget *budget = budget_own();
    const __s64 halvings =
        budget ? ((budget->walks_paid - (__s64)now) >> WALK_STEP_BITS) - grace : 0;

    return halvings <= 0 || (halvings < 32 && !(keyed_word(now) & ((1ULL << halvings) - 1)));
}

/* Whether a kind's own account can pay for the walk of a wait that was not sampled. */
bool budget_affords_walk(enum wait_kind kind);
