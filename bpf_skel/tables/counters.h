/* What is counted outside rows, for each side, CPU and profile: filtered, degraded and lost. */
#pragma once

#include "globals.h"

SHARED_ARRAY(counters, struct counters);

static __always_inline struct counters *counters_of(__u32 side, __u32 profile)
{
    const __u32 cpu = side * settings.layout.cpus + bpf_get_smp_processor_id();

    return map_at(counters, cpu * settings.layout.profiles + profile);
}

static __always_inline int counters_add_filtered(__u32 side, __u32 profile, __u64 events)
{
    struct counters *own = counters_of(side, profile);

    if (own)
        __sync_fetch_and_add(&own->filtered, events);
    return 0;
}

static __always_inline void counters_add_degraded(__u32 side, __u32 profile, enum degraded cause,
                                                  __u64 events)
{
    struct counters *own = counters_of(side, profile);

    if (own)
        __sync_fetch_and_add(&own->degraded[at_most(cause, DEGRADED_CAUSES - 1)], events);
}

static __always_inline void counters_add_spent(__u32 side, __u32 profile, __u64 nanoseconds)
{
    struct counters *own = counters_of(side, profile);

    if (own)
        __sync_fetch_and_add(&own->spent, nanoseconds);
}

int counters_add_lost(__u32 side, __u32 profile, enum lost cause, __u64 events);
