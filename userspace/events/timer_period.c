#include "events/timer_period.h"

#include "base/units.h"

#define CANDIDATES 512
#define MOST_ROUNDS 1000

/* How often jobs run. */
static const int64_t intervals[] = {MILLISECOND,
                                    2 * MILLISECOND,
                                    4 * MILLISECOND,
                                    5 * MILLISECOND,
                                    10 * MILLISECOND,
                                    20 * MILLISECOND,
                                    25 * MILLISECOND,
                                    50 * MILLISECOND,
                                    100 * MILLISECOND,
                                    200 * MILLISECOND,
                                    250 * MILLISECOND,
                                    500 * MILLISECOND,
                                    SECOND,
                                    2 * SECOND,
                                    5 * SECOND,
                                    10 * SECOND,
                                    15 * SECOND,
                                    30 * SECOND,
                                    MINUTE,
                                    5 * MINUTE,
                                    HOUR};

/*
 * The largest term in the continued fraction of longer / shorter. It is about how many rounds in a
 * row the two meet at nearly the same phase, and is 1 for the golden ratio, which spreads best.
 */
static uint64_t longest_lockstep(uint64_t longer, uint64_t shorter)
{
    uint64_t worst = 0, rounds = 1, rounds_before = 0;

    for (uint64_t rest = longer % shorter; rounds < MOST_ROUNDS;) {
        if (!rest)
            return SECOND;
        const uint64_t term = shorter / rest, next = shorter % rest;
        const uint64_t more = term * rounds + rounds_before;

        /* The first rounds matter most, as a short recording has no others. */
        worst = MAX(worst, term * (rounds < 64 ? 4 : 1));
        rounds_before = rounds;
        rounds = more;
        shorter = rest;
        rest = next;
    }
    return worst;
}

static uint64_t period_penalty(uint64_t period)
{
    uint64_t penalty = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++) {
        const uint64_t interval = intervals[i];
        const uint64_t lockstep = longest_lockstep(MAX(interval, period), MIN(interval, period));

        penalty += lockstep * (interval == SECOND ? 16 : interval == MINUTE ? 4 : 1);
    }
    return penalty;
}

uint64_t timer_period(uint64_t frequency)
{
    const uint64_t nominal = SECOND / frequency, reach = nominal / 100;
    uint64_t best = nominal, least = UINT64_MAX;

    for (uint64_t i = 0; i < CANDIDATES; i++) {
        /* The multiplier is a prime, so that the candidates themselves are not round. */
        const uint64_t period = nominal - reach + i * 2654435761 % (2 * reach + 1);
        const uint64_t penalty = period_penalty(period);

        if (penalty < least) {
            least = penalty;
            best = period;
        }
    }
    return best;
}
