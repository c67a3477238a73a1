/*
 * The sum of many windows: what a query has selected, ready to be grouped and printed. It keeps
 * only the detail that its grouping needs, so it grows with the distinct rows and not with time.
 * Nothing that is printed from it depends on the order in which its windows came.
 */
#pragma once

#include "query/cgroup_ids.h"
#include "query/fields.h"
#include "query/selection.h"
#include "summary/summary.h"

/* What rows are summed under. `host` and `time` are 0 unless the grouping has them. */
struct view_key {
    uint32_t key, host, time;
};

struct view_profile {
    struct profile about; /* its definition and summed losses; it has no rows */
    uint32_t rank;        /* its earliest place among a window's profiles */
    uint64_t covered;     /* the summed length of its windows */
    GArray *covered_at;   /* the same as uint64_t, for each cell's `time` */
    uint64_t total_all;
    struct amount selected;
    struct table keys;
    GArray *amounts; /* of struct amount, one per cell */

    struct table streams; /* (capture, time) */
    GArray *endings;      /* one for each */
};

/* What a view takes in. Its pointers must outlive the view. */
struct view_options {
    struct grouping detail;            /* every field that the view may later be grouped by */
    const struct selection *selection; /* or NULL */
    const char *event;                 /* the one profile to keep, or NULL */
    int64_t step;                      /* of `time`; 0 for each window's own start */
    bool build_ids;
};

typedef struct view {
    struct view_options options;
    struct dictionary dictionary;
    struct table times; /* see view_time */
    GArray *cgroup_ids; /* for each task, HOMES strings */
    int64_t start, end;
    uint64_t windows;
    uint64_t duration;   /* of them all */
    struct cost cost;    /* their times summed, and the most memory */
    bool commands;       /* each of them covers one command */
    GArray *hosts;       /* of strings of the dictionary, sorted */
    GPtrArray *profiles; /* of struct view_profile; some may share a name, but not an event */
    GPtrArray *skipped;  /* paths of the files that could not be read */
    GHashTable *names;   /* of all the profiles met, also those that `event` left out */
    struct table seen;   /* window IDs */
} view_t;

struct view *view_new(const struct view_options *options);
void view_free(struct view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view_t, view_free)

bool view_needs_stacks(const struct view *view);

/* Adds some of a summary's windows. One that the view already has is not added again. */
void view_add(struct view *view, const struct summary *summary, const GPtrArray *windows);

/* Appends copies of another view's profiles, which stay apart from any like them. Times are lost.
 */
void view_absorb(struct view *view, const struct view *other);

/* The start of the window or step that a cell's `time` stands for. */
int64_t view_time(const struct view *view, uint32_t time);

static inline const struct view_key *view_key_at(const struct view_profile *profile, uint32_t index)
{
    return (const struct view_key *)table_at(&profile->keys, index);
}

static inline const struct amount *amount_at(const struct view_profile *profile, uint32_t index)
{
    return &g_array_index(profile->amounts, struct amount, index);
}
