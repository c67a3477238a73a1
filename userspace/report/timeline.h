/* Text by time alone: a bar for each step, and the process that took most of it. */
#pragma once

#include "report/report.h"

void timeline_print(const struct report *report, const struct view_profile *profile);
