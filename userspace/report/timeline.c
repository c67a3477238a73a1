#include "report/timeline.h"

#include "base/units.h"
#include "report/heading.h"
#include "report/text_table.h"

#define BAR_CELLS 30
#define EIGHTHS 8
#define LONG_TIMELINE 200

struct step {
    uint32_t time;
    uint64_t total, covered;
    double rate;
    const struct result_row *top;
};

static int step_compare_times(const void *a, const void *b, void *view)
{
    return COMPARE(view_time(view, ((const struct step *)a)->time),
                   view_time(view, ((const struct step *)b)->time));
}

static int step_compare_totals(const void *a, const void *b)
{
    return COMPARE(((const struct step *)b)->total, ((const struct step *)a)->total);
}

/* Also those without a row, as a quiet step is not a gap. `rows` are by time and process. */
static GArray *steps_of(const struct report *report, const struct view_profile *profile,
                        const GArray *rows)
{
    GArray *steps = g_array_new(FALSE, TRUE, sizeof(struct step));

    g_array_set_size(steps, profile->covered_at->len);
    for (guint i = 0; i < rows->len; i++) {
        const struct result_row *row = &g_array_index(rows, struct result_row, i);
        struct step *step = ARRAY_AT(steps, struct step, row->values[0]);

        step->total += row->amount.total;
        step->top = step->top ? step->top : row;
    }
    for (guint i = steps->len; i-- > 0;) {
        struct step *step = &g_array_index(steps, struct step, i);

        step->time = i;
        step->covered = g_array_index(profile->covered_at, uint64_t, i);
        step->rate = (double)step->total / (double)MAX(step->covered, 1);
        if (!step->covered)
            g_array_remove_index_fast(steps, i);
    }
    g_array_sort_with_data(steps, step_compare_times, (void *)report->view);
    if (report->order != ORDER_TIME)
        g_array_sort(steps, step_compare_totals);
    return steps;
}

static char *bar_text(double share)
{
    GString *bar = g_string_new(NULL);

    /* U+2588 is a full block, and each of the next seven is an eighth narrower. */
    for (int left = (int)(share * BAR_CELLS * EIGHTHS + 0.5); left > 0; left -= EIGHTHS)
        g_string_append_unichar(bar, 0x2588 + EIGHTHS - MIN(left, EIGHTHS));
    return g_string_free(bar, FALSE);
}

static char *top_text(const struct report *report, const struct step *step)
{
    if (!step->top)
        return g_strdup("");
    g_autofree char *name = report_value(report->view, BY_TITLE, step->top->values[1]);

    return g_strdup_printf("%s (%.0f%%)", name,
                           100 * (double)step->top->amount.total / (double)MAX(step->total, 1));
}

static struct grid *grid_of(const struct report *report, const struct view_profile *profile,
                            const GArray *steps)
{
    const bool events = !profile->about.timed;
    struct grid *grid = grid_new();
    double highest = G_MINDOUBLE;

    for (guint i = 0; i < steps->len; i++)
        highest = MAX(highest, g_array_index(steps, struct step, i).rate);
    grid_add_column(grid, "time", false);
    grid_add_column(grid, "total", true);
    grid_add_column(grid, report_rate_name(profile), true);
    grid_add_column(grid, "", false);
    grid_add_column(grid, "top process", false);
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);

        grid_add_cell(grid, report_value(report->view, BY_TIME, step->time));
        grid_add_cell(grid, step->total ? report_amount(profile, step->total) : g_strdup("-"));
        grid_add_cell(grid, profile->about.sized
                                ? size_text((uint64_t)MIN(step->rate * SECOND, 1e19))
                                : g_strdup_printf("%.*f", events ? 1 : report_rate_places(highest),
                                                  step->rate * (events ? SECOND : 1)));
        grid_add_cell(grid, bar_text(step->rate / highest));
        grid_add_cell(grid, top_text(report, step));
    }
    return grid;
}

void timeline_print_gap(const struct report *report, uint32_t before, uint64_t covered,
                        uint32_t time)
{
    const int64_t length = MAX(report->view->options.step, (int64_t)covered);
    const int64_t gap = view_time(report->view, time) - view_time(report->view, before) - length;

    if (gap < MAX(length / 2, SECOND))
        return;
    g_autofree char *duration = duration_text(gap);
    g_autofree char *line = g_strdup_printf("  nothing was captured for %s\n", duration);

    text_styled(report, STYLE_DIM, line);
}

void timeline_print(const struct report *report, const struct view_profile *profile)
{
    const struct grouping by = {{BY_TIME, BY_TITLE}, 2};
    g_autoptr(GArray) rows = group_rows(report->view, profile, &by, ORDER_TOTAL);
    g_autoptr(GArray) all = steps_of(report, profile, rows);

    if (report->top && all->len > report->top)
        g_array_set_size(all, report->top);
    g_autoptr(grid_t) grid = grid_of(report, profile, all);
    const struct step *steps = (const struct step *)all->data;

    fputc('\n', report->out);
    text_print_row(report, grid, 0, STYLE_DIM);
    for (guint i = 0; i < all->len; i++) {
        if (i && report->order == ORDER_TIME)
            timeline_print_gap(report, steps[i - 1].time, steps[i - 1].covered, steps[i].time);
        text_print_row(report, grid, i + 1, STYLE_PLAIN);
    }
    if (all->len > LONG_TIMELINE)
        text_styled(report, STYLE_DIM, "  for fewer lines, give a longer --step, such as 1h\n");
}
