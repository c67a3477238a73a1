/* The lines that stand above a profile's rows in text: its span, its total and its losses. */
#pragma once

#include "report/report.h"

void heading_print(const struct report *report, const struct view_profile *profile);

/* An amount in the profile's unit. The caller frees it. */
char *heading_amount(const struct view_profile *profile, uint64_t total);
