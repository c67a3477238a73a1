/* The lines that stand above a profile's rows in text: its span, its total and its losses. */
#pragma once

#include "report/report.h"

void heading_print(const struct report *report, const struct view_profile *profile);

void heading_print_causes(const struct report *report, const char *label, const GArray *causes);

/* What its total per time covered is called. */
const char *heading_rate_name(const struct view_profile *profile);

/* How many decimals show two digits of a rate. */
int heading_rate_places(double rate);

/* An amount in the profile's unit. The caller frees it. */
char *heading_amount(const struct view_profile *profile, uint64_t total);
