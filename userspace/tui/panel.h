/* The lines of the live view, as text. */
#pragma once

#include "report/report.h"

/* What the user has chosen. */
struct choice {
    guint profile, grouping, order; /* all wrap around */
    const char *search;
};

typedef struct panel {
    GPtrArray *head; /* the last is the titles of the columns */
    GPtrArray *lines;
    GArray *rows; /* of struct result_row, one for each line; NULL for callers and usage */
} panel_t;

/* An empty one, with all the detail that panels need. */
struct view *panel_view_new(void);

/* The view must have a window. Its usage, if it has any, follows its profiles. */
struct panel *panel_of_rows(const struct view *view, const struct choice *choice);
struct panel *panel_of_callers(const struct view *view, const struct choice *choice,
                               const struct result_row *row);
void panel_free(struct panel *panel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(panel_t, panel_free)
