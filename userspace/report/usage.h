/* A view's `usage`, in order and for scripts. Its report's `by` is that usage's own grouping. */
#pragma once

#include "report/report.h"

/* The figures in the order in which every format has them. */
extern const enum usage_figure usage_columns[USAGE_FIGURES];

/* The groups as an array of struct usage_group, in the report's order. */
GArray *usage_rows(const struct report *report);

/* The steps that have a window, as an array of the view's times, oldest first. */
GArray *usage_steps(const struct view *view);

void usage_print_json(const struct report *report);
void usage_print_csv(const struct report *report);
