#include "profiles/wait_stacks.h"
#include "tables/stacks.h"

#define CACHED_SITES 512

/* The stack that was walked last at a site. */
struct last_stack {
    __u64 check; /* the site and the rest, mixed, so that an interrupted update matches nothing */
    __u64 stack, leaf;
    __u32 degraded, flags;
};

CPU_ARRAY(last_stacks, struct last_stack, CACHED_SITES);

static __always_inline enum wait_kind wait_stack_kind(const struct scratch *scratch)
{
    const __u32 profile = scratch->key.labels.profile;

    return profile == settings.wait_profiles[WAIT_LOCK]     ? WAIT_LOCK
           : profile == settings.wait_profiles[WAIT_OFFCPU] ? WAIT_OFFCPU
                                                            : WAIT_FUTEX;
}

__noinline bool wait_stack_borrow(struct scratch *scratch, __u64 site, __u64 now,
                                  enum length length)
{
    const struct last_stack *latest = cpu_array_at(last_stacks, site % CACHED_SITES);

    if (!scratch || !latest ||
        budget_allows_walk(now, length == LENGTH_LONG ? GRACE_LONG : GRACE_NONE))
        return false;
    const struct last_stack last = *latest;
    const enum grace grace = length >= LENGTH_LIKELY_LONG                  ? GRACE_LONG_AT_NEW_SITE
                             : scratch->key.labels.state == STATE_RUNQUEUE ? GRACE_PREEMPTED
                                                                           : GRACE_NEW_SITE;

    if (last.check == (site ^ last.stack ^ last.leaf)) {
        scratch->key.stack = last.stack;
        scratch->key.leaf = last.leaf;
        scratch->key.labels.flags |= last.flags & ROW_TRUNCATED;
        scratch->degraded |= last.degraded;
    } else if ((length >= LENGTH_LIKELY_LONG || !settings.timed_slots) &&
               budget_allows_walk(now, grace)) {
        return false;
    } else if (length == LENGTH_SHORT || budget_affords_walk(wait_stack_kind(scratch))) {
        scratch->walk_is_on_account = true;
        return false;
    }
    scratch->degraded |= 1 << DEGRADED_NO_WALK;
    return true;
}

__noinline int wait_stack_keep(struct scratch *scratch, __u64 site, __u64 started)
{
    struct last_stack *latest = cpu_array_at(last_stacks, site % CACHED_SITES);

    if (!scratch || !latest)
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
    return scratch->walk_is_on_account ? 0 : budget_pay_for_walk(started);
}
