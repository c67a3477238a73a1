#include "base/units.h"
#include "events/timer_period.h"
#include "unit.h"

#include <math.h>

#define PARTS 8
#define ROUNDS 800

/*
 * A job runs every `interval`, in equal parts that together last as long as the timer's period, or
 * as the interval. Returns the largest relative error in a part's share of the ticks.
 */
static double worst_error(uint64_t period, uint64_t interval)
{
    const uint64_t part = MIN(period, interval) / PARTS;
    double seen[PARTS] = {0}, worst = 0;

    for (uint64_t round = 0; round < ROUNDS; round++) {
        const uint64_t offset = period < interval ? (period - round * interval % period) % period
                                                  : round * period % interval;

        seen[MIN(offset / part, PARTS - 1)]++;
    }
    for (int i = 0; i < PARTS; i++)
        worst = MAX(worst, fabs(seen[i] * PARTS / ROUNDS - 1));
    return worst;
}

TEST(at_no_frequency_does_the_timer_keep_step_with_a_job_on_the_clock)
{
    static const uint64_t intervals[] = {10 * MILLISECOND, 100 * MILLISECOND, SECOND, MINUTE};

    assert_true(worst_error(SECOND / 49, SECOND) > 1); /* as the plain period would */
    for (uint64_t frequency = 1; frequency <= 50000; frequency += 1 + frequency / 250 * 37) {
        const uint64_t period = timer_period(frequency);

        assert_in_range(period * frequency, SECOND / 1000 * 989, SECOND / 1000 * 1011);
        for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++)
            if (worst_error(period, intervals[i]) > 0.2)
                fail_msg("%lu Hz, every %lu ns", frequency, intervals[i]);
    }
}

RUN_TESTS(T(at_no_frequency_does_the_timer_keep_step_with_a_job_on_the_clock))
