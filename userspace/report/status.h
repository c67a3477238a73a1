/* Prints what `status` has found. */
#pragma once

#include "report/report.h"

struct status_report {
    const char *pin,
        *capture; /* "running", "other_layout", "none", or "unknown" with `pin_problem` */
    const char *pin_problem;
    GPtrArray *events; /* spellings, with their filters */
    int64_t window_start;

    const char *store, *store_problem;
    int writer; /* the PID that holds its lock, or 0 */
    bool writer_is_daemon;
    uint64_t files, bytes;
    int64_t max_size, max_age; /* 0 for none */
    const char *limits;        /* in words */
    int64_t disk_full;         /* when it last had to give way, or 0 */
    struct span span;
    const struct view *recent; /* its newest hour */
};

void status_print_text(const struct status_report *status, FILE *out);
void status_print_json(const struct status_report *status, FILE *out);
