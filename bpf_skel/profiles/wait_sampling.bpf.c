#include "profiles/wait_sampling.h"

__noinline enum verdict wait_sample_end(struct timed_wait *timed, enum wait_kind kind, __u64 site,
                                        __u64 stamp, __u64 now)
{
    if (!timed || kind >= WAIT_KINDS || !timed_wait_take(timed, LOAD_ONCE(timed->began)))
        return WAIT_OPENED;
    if (timed->stamp != stamp)
        wait_sample_abandon(timed, kind);
    else if (budget_keeps(&timed->scale, kind, site, timed_wait_length(timed, now), now))
        return WAIT_KEPT;
    else
        timed_wait_free(timed);
    return WAIT_DONE;
}
