/* The part of CSV that `usage` shares. */
#pragma once

#include "report/report.h"

/* Adds a cell for each of the report's keys: its value, or if `values` is NULL its name. */
void csv_end_line(const struct report *report, const uint32_t *values);
