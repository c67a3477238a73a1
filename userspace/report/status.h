/* Prints what `status` has found. */
#pragma once

#include "report/report.h"

struct standing {
    const char *pin,
        *capture; /* "running", "other_layout", "none", or "unknown" with `pin_trouble` */
    const char *pin_trouble;
    GPtrArray *events; /* spellings, with their filters */
    int64_t window_start;

    const char *store, *store_trouble;
    int writer; /* the PID that holds its lock, or 0 */
    uint64_t files, bytes;
    struct span span;
    const struct view *recent; /* its newest hour */
};

void standing_print_text(const struct standing *standing, FILE *out);
void standing_print_json(const struct standing *standing, FILE *out);
