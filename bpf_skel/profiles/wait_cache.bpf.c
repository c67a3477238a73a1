#include "profiles/wait_cache.h"

/* The rows are this CPU's own, so that waits which come this often share no cache line. */
__noinline int wait_cache_update(struct scratch *scratch, __u64 hash)
{
    struct cached_wait *cached = wait_cache_at(hash);

    if (!scratch || !cached)
        return 0;
    struct labels *labels = &scratch->key.labels;
    const __u32 wait_state = labels->state;
    __u32 row = NO_ROW, ready_row = NO_ROW;

    if (scratch->key.stack && (scratch->degraded >> DEGRADED_NO_WALK & 1) &&
        !filter_terms(labels->profile) && !side_use(scratch->side)->filling)
        ready_row = row = row_claim_own(scratch);
    if (row != NO_ROW && wait_state && wait_state != STATE_RUNQUEUE) {
        labels->state = STATE_RUNQUEUE;
        ready_row = row_claim_own(scratch);
        labels->state = wait_state;
    }
    *cached = (struct cached_wait){wait_cache_check(hash, row, ready_row), row, ready_row};
    return 0;
}
