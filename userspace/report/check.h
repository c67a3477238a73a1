/* What `check` found, in text and in JSON. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct check_result {
    const char *name;
    const char *meaning; /* what is true if it is ok */
    bool required, ok;
    GError *problem; /* NULL if it is ok, or could not be tried */
};

struct check_report {
    const char *kernel;
    bool usable;
    const struct check_result *each;
    size_t count;
    const GPtrArray *events; /* the names of those that can be sampled */
    const GArray *runtimes;  /* of struct running_runtime */
};

void check_print_text(const struct check_report *report, FILE *out);
void check_print_json(const struct check_report *report, FILE *out);
