#include "profiles/budget.h"
#include "tables/counters.h"
#include "tables/sides.h"

/* Time that was not used is saved, up to so much. A window starts with many new sites to walk. */
#define SAVINGS_NS 1000000000LL
#define SAVINGS_FOR_WALKS_NS 4000000000LL

/* Long waits are counted whatever they cost. Deeper debt than this is let off, or it would last. */
#define MOST_DEBT_NS ((KEEP_STEPS + 1LL) << KEEP_STEP_BITS)

/* Work that was interrupted or preempted did not really take that long. */
#define LONGEST_WORK_NS 200000

static __always_inline void budget_charge(__s64 *paid, __s64 least, __s64 most, __u64 cost)
{
    *paid = (*paid < least ? least : *paid > most ? most : *paid) + (__s64)cost;
}

/* While the whole is in debt, each account has an equal share. Else it may use what others leave.
 */
__noinline int budget_pay(__u32 account, __u64 since)
{
    struct budget *budget = budget_own();

    if (!budget || account >= ACCOUNT_ALL)
        return 0;
    const __s64 now = (__s64)bpf_ktime_get_ns();
    const __u64 spent = at_most(now - (since > budget->last_payment ? since : budget->last_payment),
                                LONGEST_WORK_NS);
    const __u64 cost = spent * settings.price;
    const bool walks = account == ACCOUNT_WALKS;

    budget->last_payment = now;
    budget_charge(&budget->paid[account], now - (walks ? SAVINGS_FOR_WALKS_NS : SAVINGS_NS),
                  walks ? budget->paid[account] : now + MOST_DEBT_NS,
                  budget->paid[ACCOUNT_ALL] > now ? cost * settings.accounts : cost);
    budget_charge(&budget->paid[ACCOUNT_ALL], now - SAVINGS_NS, now + MOST_DEBT_NS, cost);
    counters_add_spent(side_active(), 0, spent);
    return 0;
}

__noinline bool budget_keeps(struct scale *scale, enum wait_kind kind, __u64 site, __u64 length,
                             __u64 now)
{
    struct budget *budget = budget_own();

    if (!budget || !scale || kind >= WAIT_KINDS)
        return true;
    struct stratum *stratum = budget_stratum(budget, kind, site, length);
    const __u64 mean = budget_mean_gap(budget, kind, length, now), random = keyed_word(now);

    *scale = SCALE_EXACT;
    if (!mean)
        return true;
    /* A start at a random point makes up for what was left of the old gap. */
    if (!stratum->gap || stratum->gap > mean * STALE_GAP)
        *stratum = (struct stratum){keyed_word(random) & (mean - 1), mean};
    if (budget_passes_over(budget, kind, site, length, now))
        return false;
    const __u64 beyond = length - stratum->left;

    /* A gap can be shorter than the wait, if it was drawn at a far higher rate. */
    if (stratum->gap > length)
        *scale = (struct scale){(stratum->gap + (random >> 32) % length) / length, stratum->gap};
    /* From half the mean to one and a half times it, so that no rhythm keeps in step. */
    const __u32 gap = mean / 2 + (random & (mean - 1));

    *stratum = (struct stratum){scale->weight ? gap - beyond : gap, gap};
    return true;
}
