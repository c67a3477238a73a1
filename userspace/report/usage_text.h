/* A view's `usage` as text. */
#pragma once

#include "report/grid.h"
#include "report/report.h"

/* What the view's usage is to be grouped by, if the user asks for `by`. */
struct grouping usage_text_grouping(struct grouping by);

/* The parts that `top` takes. The first does not use `profile`. */
void usage_text_heading(const struct report *report, const struct view_profile *profile);
struct grid *usage_text_grid(const struct report *report, const GArray *rows);

/* Here the report's `by` is as the user gave it. By time alone, it is a timeline. */
void usage_text_print(const struct report *report);
