/*
 * The sum of many windows: what a query has selected, ready to be grouped and printed. It keeps
 * only the detail that its grouping needs, so it grows with the distinct rows and not with time.
 */
#pragma once

#include "profile/fields.h"
#include "profile/selection.h"
#include "profile/summary.h"

/* What rows are summed under. `host` and `time` are 0 unless the grouping has them. */
struct cell {
    uint32_t key, host, time;
};

/* The waits that were open at the end of one capture's latest window so far. */
struct ending {
    uint64_t capture, sequence;
    GArray *open; /* of struct entry, whose key is a cell */
};

struct view_profile {
    struct profile about; /* its definition and summed losses; it has no rows */
    uint64_t covered;     /* the summed length of its windows */
    uint64_t total_all;
    struct amount selected;
    struct table cells;
    GArray *amounts; /* of struct amount, one per cell */
    GArray *endings; /* of struct ending */
};

typedef struct view {
    struct dictionary dictionary;
    struct table times; /* see view_time */
    int64_t start, end;
    uint64_t windows;
    GArray *hosts;       /* of strings of the dictionary */
    GPtrArray *profiles; /* of struct view_profile; some may share a name, but not an event */
    GPtrArray *skipped;  /* paths of the files that could not be read */

    const struct selection *selection;
    const char *event;
    struct grouping detail;
    GHashTable *seen;
    GHashTable *names; /* of all the profiles met, also those that `event` left out */
} view_t;

/*
 * `detail` is every field that the view may later be grouped by. `event` names the one profile to
 * keep, or is NULL. It and `selection` must outlive the view.
 */
struct view *view_new(const struct grouping *detail, const struct selection *selection,
                      const char *event);
void view_free(struct view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view_t, view_free)

/* Adds some of a summary's windows. One that the view already has is not added again. */
void view_add(struct view *view, const struct summary *summary, const GPtrArray *windows);

/* The start of the window that a cell's `time` stands for. */
int64_t view_time(const struct view *view, uint32_t time);
