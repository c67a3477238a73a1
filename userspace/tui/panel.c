#include "tui/panel.h"

#include "base/printable.h"
#include "query/callers.h"
#include "report/formats.h"
#include "report/heading.h"
#include "report/shorten.h"
#include "report/text_table.h"
#include "summary/context.h"

#define MOST_LINES 1000

/* The first is text's default for the profile. */
static const char *const groupings[] = {NULL,     "function", "process,pid", "process,thread",
                                        "cgroup", "unit",     "container",   "file"};

static struct report report_of(const struct view *view, const struct choice *choice,
                               enum shape shape)
{
    const char *keys = groupings[choice->grouping % G_N_ELEMENTS(groupings)];
    struct report report = {.view = view};

    if (keys)
        grouping_parse(&report.by, keys, NULL);
    text_format.complete(&report, shape);
    if (choice->inclusive && grouping_has(&report.by, BY_FUNCTION))
        report.order = ORDER_INCLUSIVE;
    return report;
}

struct grouping panel_detail(void)
{
    struct grouping detail = format_detail(&text_format, &(struct report){0});

    for (size_t i = 1; i < G_N_ELEMENTS(groupings); i++)
        grouping_parse(&detail, groupings[i], NULL);
    return detail;
}

static const struct view_profile *profile_of(const struct view *view, const struct choice *choice)
{
    return view->profiles->pdata[choice->profile % view->profiles->len];
}

static struct panel *panel_new(struct report report, const struct view_profile *profile)
{
    struct panel *panel = g_new0(struct panel, 1);
    g_autofree char *text = report_capture(report, heading_print, profile);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    panel->head = g_ptr_array_new_with_free_func(g_free);
    panel->lines = g_ptr_array_new_with_free_func(g_free);
    /* Its span and total. The rest comes and goes, and would make the table jump. */
    g_ptr_array_add(panel->head, g_strdup(lines[0]));
    g_ptr_array_add(panel->head, g_strdup(lines[1]));
    return panel;
}

static bool row_matches(const struct report *report, const struct result_row *row,
                        const char *search)
{
    for (uint32_t i = 0; *search && i < report->by.length; i++) {
        g_autofree char *text = report_value(report->view, report->by.by[i], row->values[i]);

        if (strcasestr(text, search))
            return true;
    }
    return !*search;
}

struct panel *panel_of_rows(const struct view *view, const struct choice *choice)
{
    const struct view_profile *profile = profile_of(view, choice);
    const struct report report = report_of(view, choice, report_shape(view, profile));
    struct panel *panel = panel_new(report, profile);
    guint kept = 0;

    panel->rows = report_rows(&report, profile, 0);
    struct result_row *rows = (struct result_row *)panel->rows->data;

    for (guint i = 0; i < panel->rows->len && kept < MOST_LINES; i++)
        if (row_matches(&report, &rows[i], choice->search))
            rows[kept++] = rows[i];
    g_array_set_size(panel->rows, kept);
    g_autoptr(grid_t) grid = text_grid(&report, profile, rows, kept);

    for (guint i = 0; i <= kept; i++)
        g_ptr_array_add(i ? panel->lines : panel->head, grid_line(grid, i));
    return panel;
}

struct panel *panel_of_callers(const struct view *view, const struct choice *choice,
                               const struct result_row *row)
{
    const struct view_profile *profile = profile_of(view, choice);
    const struct report report = report_of(view, choice, report_shape(view, profile));
    g_autoptr(GArray) callers = callers_of(view, profile, &report.by, row->values);
    struct panel *panel = panel_new(report, profile);

    g_ptr_array_add(panel->head, g_strdup("   share  function, then its callers"));
    for (guint i = 0; i < callers->len; i++) {
        const struct caller *caller = &g_array_index(callers, struct caller, i);
        const struct frame *frame = frame_at(&view->dictionary, caller->frame);
        g_autofree char *name =
            name_shorten(printable(string_at(&view->dictionary, frame->function)));

        g_ptr_array_add(
            panel->lines,
            g_strdup_printf("  %5.1f%%  %*s%s%s",
                            100 * (double)caller->total / (double)MAX(profile->selected.total, 1),
                            2 * (int)caller->branching, caller->forks ? "+ " : "", name,
                            frame->context == CONTEXT_KERNEL ? " [kernel]" : ""));
    }
    return panel;
}

void panel_free(struct panel *panel)
{
    g_ptr_array_unref(panel->head);
    g_ptr_array_unref(panel->lines);
    g_clear_pointer(&panel->rows, g_array_unref);
    g_free(panel);
}
