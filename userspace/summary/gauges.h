/*
 * Gauges are figures that belong to a task, or to the whole window, and to no stack. Each names its
 * own unit and how it merges, so one that is new can be stored and summed without being known.
 */
#pragma once

#include "summary/dictionary.h"

#define UNIT_NANOSECONDS "nanoseconds"
#define UNIT_BYTES "bytes"
#define UNIT_EVENTS "events"

/* How the values of successive windows make one. The numbers are stored. */
enum merge {
    MERGE_SUM,
    MERGE_PEAK,
    MERGE_LAST,
    MERGE_FIRST,
    MERGE_LEAST,
    MERGES
};

struct gauge {
    uint32_t name, unit; /* strings */
    uint32_t merge;
    uint32_t task; /* 0 for the window as a whole */
    uint64_t value;
};

struct gauge_kind {
    const char *name, *unit;
    enum merge merge;
};

/* One for the window, with the value 0, and `prefix` before its name. */
struct gauge gauge_of_kind(struct dictionary *dictionary, const char *prefix,
                           const struct gauge_kind *kind);

uint64_t gauges_merge(enum merge merge, uint64_t earlier, uint64_t later);

/* Sorts an array of them, and merges the values of one gauge and task in the order that they had.
 */
void gauges_tidy(GArray *gauges);

/* What aggprof says of itself. One that is missing was not measured, or counts nothing. */
enum own_gauge {
    GAUGE_LOOP_CPU,           /* in user space, since the window before was named */
    GAUGE_PROGRAMS_CPU,       /* in the kernel */
    GAUGE_MEMORY,             /* the resident set and the maps */
    GAUGE_INDEX_FAILURES,     /* files whose indexing child failed or ran out of time */
    GAUGE_CACHE_FAILURES,     /* indexes that the cache could not take */
    GAUGE_EXIT_STATUS,        /* of the recorded command, if it ended by itself */
    GAUGE_PROGRAMS_ESTIMATED, /* the kernel was not timing BPF programs */
    OWN_GAUGES
};

void gauges_set_own(GArray *gauges, struct dictionary *dictionary, enum own_gauge which,
                    uint64_t value);

/* NULL if it is missing. */
const struct gauge *gauges_find_own(const GArray *gauges, const struct dictionary *dictionary,
                                    enum own_gauge which);
