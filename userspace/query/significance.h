/* Tells a real change from sampling noise. docs/questions.md describes the test. */
#pragma once

#include <stdbool.h>

/* The chance that a profile without any change has a row flagged. */
#define FALSE_ALARMS 0.01

/* One side of a comparison. Its value is total / exposure. */
struct observation {
    double total;
    double grain;    /* how much one chance event adds to the total; above 0 */
    double exposure; /* above 0 */
};

/* How likely a difference at least this large is by chance. `shares`: exposures are totals too. */
double significance_chance(struct observation base, struct observation next, bool shares);

/* Whether there are enough events for any outcome to be significant. */
bool significance_is_possible(struct observation base, struct observation next);
