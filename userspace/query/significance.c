#include "query/significance.h"

#include <glib.h>
#include <math.h>

/* The share of the events that the second side would have if nothing had changed. */
static double expected_share(struct observation base, struct observation next)
{
    return next.exposure / next.grain / (base.exposure / base.grain + next.exposure / next.grain);
}

static double events_of(struct observation side)
{
    return side.total / side.grain;
}

static double deviance(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* A G-test of how the events are split between the sides, with a correction for continuity. */
double significance_chance(struct observation base, struct observation next, bool shares)
{
    const double events = events_of(base) + events_of(next);
    const double expected = events * expected_share(base, next);
    const double off = events_of(next) - expected;
    /* A share varies less than a count does, the nearer it is to all. */
    const double room =
        shares ? 1 - (base.total + next.total) / (base.exposure + next.exposure) : 1;

    if (fabs(off) <= 0.5 || room <= 0)
        return 1;
    const double seen = events_of(next) - copysign(0.5, off);
    const double g = deviance(seen, expected) + deviance(events - seen, events - expected);

    return erfc(sqrt(MAX(g, 0) / room / 2));
}

bool significance_is_possible(struct observation base, struct observation next)
{
    const double share = expected_share(base, next);

    return pow(MIN(share, 1 - share), events_of(base) + events_of(next)) < FALSE_ALARMS;
}
