/* What `check` found, in text and in JSON. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct finding {
    const char *name;
    const char *meaning; /* what is true if it is ok */
    bool required, ok;
    GError *problem; /* NULL if it is ok, or could not be tried */
};

struct findings {
    const char *kernel;
    bool usable;
    const struct finding *each;
    size_t count;
    const GPtrArray *events; /* the names of those that can be sampled */
};

void findings_print_text(const struct findings *findings, FILE *out);
void findings_print_json(const struct findings *findings, FILE *out);
