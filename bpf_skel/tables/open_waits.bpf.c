#include "tables/open_waits.h"
#include "tables/carry.h"

__noinline int wait_open(struct scratch *scratch, int slot)
{
    struct wait *wait = map_at(waits, slot);

    if (!scratch)
        return 0;
    if (!wait)
        return counters_add_lost(scratch->side, scratch->key.labels.profile, LOST_NO_ROOM, 1);
    scratch->wait.charged = 0;
    scratch->wait.key_origin = 0;
    scratch->wait.degraded = scratch->degraded;
    scratch->wait.key = scratch->key;
    *wait = scratch->wait;
    wait_publish(wait, scratch->side);
    return 0;
}

/* Makes the wait the caller's to finish, and returns its `charged`; 0 if it is not open. */
static __always_inline __u64 wait_close(struct wait *wait)
{
    for (int race = 0; race < RACES; race++) {
        const __u64 charged = LOAD_ONCE(wait->charged);

        if (!IS_OPEN(charged))
            break;
        if (wait_close_from(wait, charged))
            return charged;
    }
    return 0;
}

__noinline bool wait_take(struct scratch *scratch, int slot)
{
    struct wait *wait = map_at(waits, slot);
    const __u64 charged = scratch && wait ? wait_close(wait) : 0;

    if (!charged)
        return false;
    scratch->wait = *wait;
    scratch->wait.charged = charged;
    return true;
}

__noinline int wait_abandon(int slot)
{
    struct wait *wait = map_at(waits, slot);

    if (wait && wait_close(wait)) {
        counters_add_lost(side_active(), wait->key.labels.profile, LOST_NO_END, 1);
        wait_free(wait, slot);
    }
    return 0;
}

__noinline int wait_withdraw(int slot)
{
    struct wait *wait = map_at(waits, slot);

    if (wait && wait_close(wait))
        wait_free(wait, slot);
    return 0;
}

__noinline int wait_add(struct scratch *scratch, __u64 part, __u64 whole, bool ended, bool ready)
{
    if (!scratch)
        return 0;
    const struct wait *wait = &scratch->wait;
    const __u32 profile = wait->key.labels.profile;
    bool kept = !wait->rejected;

    if (kept && (filter_terms(profile) & TERM_BIT(TERM_WEIGHT))) {
        scratch->facts.present = TERM_BIT(TERM_WEIGHT);
        scratch->facts.held = wait->held;
        scratch->facts.values[TERM_WEIGHT] = whole;
        kept = filter_passes(profile, &scratch->facts);
    }
    if (!kept)
        return ended ? counters_add_filtered(scratch->side, profile, scratch->scale.count) : 0;
    scratch->key = wait->key;
    if (ready)
        scratch->key.labels.state = STATE_RUNQUEUE;
    scratch->degraded = wait->degraded;
    scratch->sum = (struct sum){.total = part, .open = 1};
    if (ended)
        scratch->sum = row_sum_of_wait(whole, wait->charged - wait->began, scratch->scale);
    if (!scratch->scale.weight)
        scratch->sum.total = part;
    return row_count(scratch);
}

__noinline int wait_count_whole(struct scratch *scratch, __u64 woken, __u64 ended)
{
    if (!scratch)
        return 0;
    scratch->wait.key = scratch->key;
    scratch->wait.degraded = scratch->degraded;
    scratch->wait.woken = woken;
    scratch->wait.charged = ended;
    wait_charge(scratch, 0, ended, true);
    return 0;
}

__noinline int wait_end(struct scratch *scratch, int slot, __u64 now)
{
    struct wait *wait = map_at(waits, slot);

    if (!scratch || !wait)
        return 0;
    __u64 from = scratch->wait.charged & ~1ULL;
    scratch->side = scratch->wait.charged & 1;
    const __u64 end = side_end(scratch->side);
    if (end && now >= end) { /* a cut has come, and its sweep has not got this far */
        wait_charge(scratch, from, end, false);
        scratch->side ^= 1;
        carry_wait(scratch);
        from = end;
    }
    wait_charge(scratch, from, now > from ? now : from, true);
    wait_free(wait, slot);
    return 0;
}
