#include "profiles/wait_cache.h"

/* Rows of this CPU's own, so that waits which come this often share no cache line with another. */
static __always_inline __u32 shortcut_row(struct scratch *scratch)
{
    const int index = row_claim(scratch, true);
    struct row *row = map_at(rows, index);

    /* A program that was preempted may have claimed it, and not yet written this. */
    if (row)
        row->key = scratch->key;
    return index;
}

__noinline int shortcut_offer(struct scratch *scratch, __u64 signs)
{
    struct shortcut *shortcut = map_at(shortcuts, signs % SHORTCUTS);

    if (!scratch || !shortcut)
        return 0;
    struct row_key *key = &scratch->key;
    const __u32 wait_state = key->state;
    __u32 row = NO_ROW, ready_row = NO_ROW;

    if (key->stack && (scratch->degraded >> DEGRADED_NO_WALK & 1) && !filter_terms(key->profile) &&
        !side_use(scratch->side)->filling)
        ready_row = row = shortcut_row(scratch);
    if (row != NO_ROW && wait_state && wait_state != STATE_RUNQUEUE) {
        key->state = STATE_RUNQUEUE;
        ready_row = shortcut_row(scratch);
        key->state = wait_state;
    }
    *shortcut = (struct shortcut){shortcut_check(signs, row, ready_row), row, ready_row};
    return 0;
}
