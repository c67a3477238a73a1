/* The options that choose, group and print rows. */
#pragma once

#include "cli/options.h"
#include "report/report.h"

#define UNSET INT64_MIN

struct query_options {
    const char *directory; /* of the store, from directory_group */
    int64_t now;
    struct span range; /* either end may be UNSET */
    const char *event;
    struct selection selection;
    struct grouping by;
    int order; /* an enum order, or -1 */
    int64_t top, step;
    bool lines, native;
    GPtrArray *debug_directories;
    const struct format *format; /* or NULL */
    const char *output;
};

extern const struct option_group query_group;

/* Fills an int64_t in a struct that starts with a struct query_options. */
OPTION_SETTER(query_options_time);

/* Whether a line of the config file is meant for a capture, for record or for push. */
bool query_options_ignore(const char *key, const char *value);
