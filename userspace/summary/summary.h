/*
 * A summary: windows of time, the profiles taken in each, and their rows, over one dictionary. It
 * is what a cut produces and what a file holds. Times are nanoseconds, and the fields marked
 * "string" are indexes of the dictionary's strings.
 */
#pragma once

#include "summary/dictionary.h"

#define ID_BYTES 16

struct amount {
    uint64_t count;    /* samples, or waits that ended */
    uint64_t total;    /* what they stand for, in the profile's unit */
    uint64_t min, max; /* of the waits that ended */
    uint64_t open;     /* waits still going on at the end of the window */
};

struct summary_row {
    uint32_t key;
    struct amount amount;
};

/* How many events met one cause of loss. */
struct cause {
    uint32_t name; /* string */
    uint64_t count;
};

/* The numbers of both are stored in summaries. */
enum kind {
    KIND_SAMPLES,
    KIND_WAITS
};

enum unit {
    UNIT_NANOSECONDS,
    UNIT_EVENTS
};

struct profile {
    uint32_t name, event, filter; /* strings */
    enum kind kind;
    enum unit unit;
    uint64_t period; /* what one sample stands for, if that is fixed; else 0 */
    uint64_t filtered;
    GArray *degraded, *lost; /* of struct cause */
    GArray *rows;            /* of struct summary_row; see profile_tidy */
};

struct span {
    int64_t start, end;
};

struct window_id {
    uint8_t boot[ID_BYTES];
    uint64_t capture, sequence;
};

/* What profiling took. */
struct cost {
    uint64_t loop;     /* CPU time in user space, since the window before was named */
    uint64_t programs; /* CPU time in the kernel; 0 unless the kernel was timing them */
    uint64_t memory;   /* the resident set and the maps, in bytes */
};

struct window {
    struct window_id id;
    int64_t start, end;     /* by the wall clock */
    int64_t duration;       /* by a clock that is never stepped */
    int64_t clock_step;     /* how far the wall clock was set during it; never stored */
    uint32_t host, machine; /* strings */
    uint32_t cpus;
    bool command;   /* it covers one command and its descendants, and nothing else */
    uint32_t scope; /* string: the PIDs and cgroups that it is limited to, in words */
    struct cost cost;
    GPtrArray *profiles; /* of struct profile */
};

typedef struct summary {
    struct dictionary dictionary;
    GPtrArray *windows; /* of struct window */
} summary_t;

struct summary *summary_new(void);
void summary_free(struct summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(summary_t, summary_free)

/* Each returns something empty for the caller to fill, which its parent owns. */
struct window *summary_add_window(struct summary *summary);
struct profile *window_add_profile(struct window *window);

void profile_init(struct profile *profile);
void profile_clear(struct profile *profile);

/* Whether two profiles of one dictionary measure the same thing, if perhaps at other rates. */
bool profile_is_like(const struct profile *first, const struct profile *second);

/* Sorts the rows by key, and merges those that share one. Only tidy rows can be stored. */
void profile_tidy(struct profile *profile);

/* The summary must have a window. */
struct span summary_span(const struct summary *summary);

/* Its rows and dictionary items together: a measure of its memory. */
#define ITEMS_PER_PROFILE 32
uint64_t summary_items(const struct summary *summary);

/* A set of window IDs. Adding returns whether the ID is new. */
void window_ids_init(struct table *ids);
bool window_ids_add(struct table *ids, const struct window_id *id);

static inline int64_t window_midpoint(const struct window *window)
{
    return window->start + (window->end - window->start) / 2;
}

static inline struct span span_union(struct span first, struct span second)
{
    return (struct span){MIN(first.start, second.start), MAX(first.end, second.end)};
}

static inline bool amount_is_empty(const struct amount *amount)
{
    return !amount->count && !amount->total && !amount->open;
}

void amount_add(struct amount *sum, const struct amount *more);

/* Per wait, whether it has ended or not. */
static inline uint64_t amount_average(const struct amount *amount)
{
    return amount->total / MAX(amount->count + amount->open, 1);
}

void causes_add(GArray *causes, uint32_t name, uint64_t count);
