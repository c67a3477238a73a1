/* Counts events. When a table is full an event loses detail, never its count. */
#pragma once

#include "globals.h"

#define NO_ROW (~0U)

struct scratch;

SHARED_ARRAY_TYPE(rows_map, struct row);
SHARED_ARRAY_TYPE(tallies_map, struct tally);
__weak struct rows_map rows SEC(".maps");
__weak struct tallies_map tallies SEC(".maps");

/* Adds the scratch's sum under its key. A stack of length 0 must be in the side already. */
int row_count(struct scratch *scratch);

int row_count_lost(__u32 side, __u32 profile, enum lost cause, __u64 events);

/*
 * The index of the row for the scratch's key, which it makes if need be; or NO_ROW. With `own`, it
 * is another row with that key, for this CPU alone. User space adds those up.
 */
int row_claim(struct scratch *scratch, bool own);

int maximum_raise(__u64 *maximum, __u64 value);

static __always_inline struct tally *tally_of(__u32 side, __u32 profile)
{
    const __u32 cpu = side * settings.layout.cpus + bpf_get_smp_processor_id();

    return map_at(tallies, cpu * settings.layout.profiles + profile);
}

static __always_inline int row_count_filtered(__u32 side, __u32 profile)
{
    struct tally *tally = tally_of(side, profile);

    if (tally)
        __sync_fetch_and_add(&tally->filtered, 1);
    return 0;
}

static __always_inline void sum_add(struct sum *sum, const struct sum *more)
{
    __sync_fetch_and_add(more->open ? &sum->open : &sum->count, 1);
    __sync_fetch_and_add(&sum->total, more->total);
    if (more->inverse_min > sum->inverse_min)
        maximum_raise(&sum->inverse_min, more->inverse_min);
    if (more->max > sum->max)
        maximum_raise(&sum->max, more->max);
}

static __always_inline void sum_add_wait(struct sum *sum, __u64 length)
{
    sum_add(sum, &(struct sum){.count = 1, .total = length, .inverse_min = ~length, .max = length});
}
