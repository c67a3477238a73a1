/* The lines that stand above a profile's rows in text: its span, its total and its losses. */
#pragma once

#include "report/report.h"

void heading_print(const struct report *report, const struct view_profile *profile);

void heading_print_span(const struct report *report, const struct profile *about, uint64_t covered);
void heading_print_definition(const struct report *report, const struct profile *about);
void heading_print_causes(const struct report *report, const char *label, const GArray *causes);

/* What the view's windows are limited to. Prints nothing for the whole machine. */
void heading_print_scope(const struct report *report, const char *label, const struct view *view);
