/* Which side of the tables an event is counted on, and how full that side is. */
#pragma once

#include "scratch.h"

/*
 * Ask once per event: a cut waits for programs that use the old answer. This load and the one in
 * side_end pair with the stores in sides_swap, which come after it has readied the next side.
 */
static __always_inline __u32 side_active(void)
{
    return LOAD_ACQUIRE(state.counted_side) & 1;
}

/* When a side's window ended, or 0. It is set before the swap, so waits can go by time alone. */
static __always_inline __u64 side_end(__u32 side)
{
    const __s64 *end = side ? &state.sides[1].end.monotonic : &state.sides[0].end.monotonic;

    return LOAD_ACQUIRE(*end);
}

static __always_inline __u32 side_at(__u64 now)
{
    const __u32 side = side_active();
    const __u64 end = side_end(side);

    return end && now >= end ? !side : side;
}

static __always_inline __u64 side_sequence(__u32 side)
{
    return side ? state.sides[1].sequence : state.sides[0].sequence;
}

static __always_inline struct side_use *side_use(__u32 side)
{
    return side ? &state.sides[1].use : &state.sides[0].use;
}

/* Notes that a table of `size` has reached `used`, and asks for an early cut if it is filling. */
static __always_inline void side_note_use(struct scratch *scratch, __u32 used, __u32 size)
{
    struct side_use *use = side_use(scratch->side);

    if (!use->filling && (__u64)used * 10 >= (__u64)size * 7) {
        use->filling = true;
        scratch->needs_wakeup = true;
    }
}
