/* A comparison, in words. */
#pragma once

#include "report/report.h"

void changes_print_text(const struct report *report);

/*
 * Describes the first significant growth by more than `share` of its profile's base, or returns
 * NULL. The caller frees it.
 */
char *changes_regression(const struct report *report, double share);
