/* Text by time alone: a bar for each step, and the process that took most of it. */
#pragma once

#include "report/report.h"

void timeline_print(const struct report *report, const struct view_profile *profile);

/* Says so if nothing was captured between two of the view's times. `covered` is the first's. */
void timeline_print_gap(const struct report *report, uint32_t before, uint64_t covered,
                        uint32_t time);
