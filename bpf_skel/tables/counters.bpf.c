#include "tables/counters.h"

__noinline int counters_add_lost(__u32 side, __u32 profile, enum lost cause, __u64 events)
{
    struct counters *own = counters_of(side, profile);

    if (own)
        __sync_fetch_and_add(&own->lost[at_most(cause, LOST_CAUSES - 1)], events);
    return 0;
}
