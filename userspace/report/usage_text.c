#include "report/usage_text.h"
#include "base/units.h"
#include "report/heading.h"
#include "report/text_table.h"
#include "report/timeline.h"
#include "report/usage.h"

#define VICTIMS_SHOWN 3

static const struct {
    const char *title;
    bool rare; /* it gets a column only if some row has any */
} columns[USAGE_FIGURES] = {
    [USAGE_CPU] = {"CPU time"},
    [USAGE_RUNQUEUE] = {"runqueue"},
    [USAGE_THROTTLED] = {"throttled", true},
    [USAGE_RSS] = {"peak RSS"},
    [USAGE_RSS_GROWTH] = {"growth"},
    [USAGE_READ_BYTES] = {"read"},
    [USAGE_WRITE_BYTES] = {"written"},
    [USAGE_MAJOR_FAULTS] = {"major faults", true},
    [USAGE_THREADS] = {"threads"},
    [USAGE_SWAP] = {"peak swap", true},
    [USAGE_OOM_KILLS] = {"OOM kills", true},
};

struct grouping usage_text_grouping(struct grouping by)
{
    if (!by.length)
        grouping_parse(&by, "process,pid", NULL);
    if (by.length == 1 && by.by[0] == BY_TIME)
        grouping_add(&by, BY_PROCESS);
    grouping_use_titles(&by);
    return by;
}

static char *figure_text(const struct usage *usage, const uint64_t *figures,
                         enum usage_figure figure)
{
    const int64_t value = usage_value(figures, figure);
    const char *unit = usage_gauges[figure].unit;
    g_autofree char *text = g_str_equal(unit, UNIT_NANOSECONDS) ? duration_text(value)
                            : g_str_equal(unit, UNIT_BYTES)     ? size_text(ABS(value))
                                                                : number_text(value);

    if (!usage_is_known(usage, figures, figure))
        return g_strdup("-");
    if (!value)
        return g_strdup("0");
    return g_strconcat(value < 0 ? "-" : figure == USAGE_RSS_GROWTH ? "+" : "", text, NULL);
}

static double machine_share(const struct usage_total *total, enum machine_figure figure)
{
    return (double)total->machine[figure] / (double)MAX(total->machine_covered[figure], 1);
}

static void machine_print(const struct report *report, const struct usage_total *total)
{
    g_autofree char *available = size_text(total->machine[MACHINE_AVAILABLE]);
    g_autofree char *memory = size_text(total->machine[MACHINE_MEMORY]);

    if (!total->machine_covered[MACHINE_BUSY])
        return;
    fprintf(report->out, "  machine: %.2f CPUs busy, %.2f stolen, %.2f idle for I/O",
            machine_share(total, MACHINE_BUSY), machine_share(total, MACHINE_STEAL),
            machine_share(total, MACHINE_IOWAIT));
    if (total->machine_covered[MACHINE_AVAILABLE])
        fprintf(report->out, "; %s of %s available at the lowest reading", available, memory);
    if (total->machine_covered[MACHINE_CPU_PRESSURE])
        fprintf(report->out,
                "\n  pressure: some task stalled %.1f%% of the time for CPU, %.1f%% for memory, "
                "%.1f%% for I/O",
                100 * machine_share(total, MACHINE_CPU_PRESSURE),
                100 * machine_share(total, MACHINE_MEMORY_PRESSURE),
                100 * machine_share(total, MACHINE_IO_PRESSURE));
    fputc('\n', report->out);
}

/* A victim need not be among the rows that are shown. */
static void victims_print(const struct report *report)
{
    struct report own = *report;
    const uint64_t kills = report->view->usage->total.figures[USAGE_OOM_KILLS];

    own.order = ORDER_TOTAL;
    own.figure = USAGE_OOM_KILLS;
    g_autoptr(GArray) rows = kills ? usage_rows(&own) : NULL;

    for (guint i = 0; rows && i < rows->len; i++) {
        const struct usage_group *row = &g_array_index(rows, struct usage_group, i);
        g_autoptr(GString) line = g_string_new("  killed for lack of memory:");

        if (!row->figures[USAGE_OOM_KILLS])
            break;
        for (uint32_t j = 0; j < report->by.length && i < VICTIMS_SHOWN; j++) {
            g_autofree char *value = report_value(report->view, report->by.by[j], row->values[j]);

            g_string_append_printf(line, "%s %s %s", j ? "," : "", fields[report->by.by[j]].name,
                                   value);
        }
        if (i == VICTIMS_SHOWN)
            g_string_append(line, " more; add --sort oom_kills");
        text_styled(report, STYLE_RED, line->str);
        fputc('\n', report->out);
        if (i == VICTIMS_SHOWN)
            break;
    }
}

void usage_text_heading(const struct report *report,
                        G_GNUC_UNUSED const struct view_profile *profile)
{
    const struct view *view = report->view;
    const struct usage_total *total = &view->usage->total;
    const double rate = (double)total->figures[USAGE_CPU] / (double)MAX(total->covered, 1);
    g_autofree char *read = figure_text(view->usage, total->figures, USAGE_READ_BYTES);
    g_autofree char *written = figure_text(view->usage, total->figures, USAGE_WRITE_BYTES);

    heading_print_span(report, &view->usage_about, total->covered);
    fprintf(report->out, "  %sprocesses: %.*f CPUs busy; %s read from disk, and %s written\n",
            selection_is_empty(view->options.selection) ? "" : "selected ",
            report_rate_places(rate), rate, read, written);
    machine_print(report, total);
    heading_print_scope(report, "scope", view);
    heading_print_definition(report, &view->usage_about);
    heading_print_causes(report, "lost", view->usage_about.lost);
    victims_print(report);
}

struct grid *usage_text_grid(const struct report *report, const GArray *rows)
{
    const struct usage *usage = report->view->usage;
    struct grid *grid = grid_new();
    bool shown[USAGE_FIGURES];

    for (const enum usage_figure *each = usage_columns; each < usage_columns + USAGE_FIGURES;
         each++) {
        shown[*each] =
            !columns[*each].rare || usage->total.figures[*each] || report->figure == *each;
        if (shown[*each])
            grid_add_column(grid, columns[*each].title, true);
    }
    text_add_key_columns(grid, report);
    for (guint i = 0; i < rows->len; i++) {
        const struct usage_group *row = &g_array_index(rows, struct usage_group, i);

        for (int j = 0; j < USAGE_FIGURES; j++)
            if (shown[usage_columns[j]])
                grid_add_cell(grid, figure_text(usage, row->figures, usage_columns[j]));
        text_add_key_cells(grid, report, row->values);
    }
    return grid;
}

static void rows_print(const struct report *report)
{
    g_autoptr(GArray) rows = usage_rows(report);
    const guint all = rows->len;
    const guint most = report->top ? report->top : report->order == ORDER_TIME ? all : TEXT_ROWS;
    g_autoptr(grid_t) grid = usage_text_grid(report, g_array_set_size(rows, MIN(all, most)));
    g_autofree char *count = number_text(all - rows->len);
    g_autofree char *more = g_strdup_printf("  and %s more\n", count);

    for (guint i = 0; all && i <= rows->len; i++)
        text_print_row(report, grid, i, i ? STYLE_PLAIN : STYLE_DIM);
    if (rows->len < all)
        text_styled(report, STYLE_DIM, more);
}

/* For each of the view's times, the title of the process with the most of a figure; or 0. */
static uint32_t *leaders_of(const struct report *report, enum usage_figure figure)
{
    const struct report own = {report->view, .by = report->by, .figure = figure};
    g_autoptr(GArray) rows = usage_rows(&own);
    uint32_t *leaders = g_new0(uint32_t, report->view->usage->steps->len);

    for (guint i = rows->len; i-- > 0;) {
        const struct usage_group *row = &g_array_index(rows, struct usage_group, i);

        if (usage_value(row->figures, figure) > 0)
            leaders[row->values[0]] = row->values[1];
    }
    return leaders;
}

static struct grid *timeline_grid(const struct report *report, const GArray *times)
{
    static const enum usage_figure figures[] = {USAGE_RSS, USAGE_READ_BYTES, USAGE_WRITE_BYTES};
    const struct usage *usage = report->view->usage;
    const bool machine = usage->total.machine_covered[MACHINE_AVAILABLE];
    const bool kills = usage->total.figures[USAGE_OOM_KILLS];
    g_autofree uint32_t *largest = leaders_of(report, USAGE_RSS);
    g_autofree uint32_t *writers = leaders_of(report, USAGE_WRITE_BYTES);
    struct grid *grid = grid_new();

    grid_add_column(grid, "time", false);
    grid_add_column(grid, "CPUs busy", true);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        grid_add_column(grid, columns[figures[i]].title, true);
    if (machine)
        grid_add_column(grid, "available", true);
    if (kills)
        grid_add_column(grid, columns[USAGE_OOM_KILLS].title, true);
    grid_add_column(grid, "largest", false);
    grid_add_column(grid, "top writer", false);
    for (guint i = 0; i < times->len; i++) {
        const uint32_t time = g_array_index(times, uint32_t, i);
        const struct usage_total *step = &g_array_index(usage->steps, struct usage_total, time);

        grid_add_cell(grid, report_value(report->view, BY_TIME, time));
        grid_add_cell(grid, g_strdup_printf("%.2f", (double)step->figures[USAGE_CPU] /
                                                        (double)step->covered));
        for (size_t j = 0; j < G_N_ELEMENTS(figures); j++)
            grid_add_cell(grid, figure_text(usage, step->figures, figures[j]));
        if (machine)
            grid_add_cell(grid, step->machine_covered[MACHINE_AVAILABLE]
                                    ? size_text(step->machine[MACHINE_AVAILABLE])
                                    : g_strdup("-"));
        if (kills)
            grid_add_cell(grid, figure_text(usage, step->figures, USAGE_OOM_KILLS));
        grid_add_cell(grid, report_value(report->view, BY_TITLE, largest[time]));
        grid_add_cell(grid, report_value(report->view, BY_TITLE, writers[time]));
    }
    return grid;
}

static int step_compare(const void *a, const void *b, void *context)
{
    const struct report *report = context;
    const struct usage_total *steps = (const struct usage_total *)report->view->usage->steps->data;

    return COMPARE(usage_value(steps[*(const uint32_t *)b].figures, report->figure),
                   usage_value(steps[*(const uint32_t *)a].figures, report->figure));
}

static void steps_print(const struct report *report)
{
    g_autoptr(GArray) times = usage_steps(report->view);

    if (report->order != ORDER_TIME)
        g_array_sort_with_data(times, step_compare, (void *)report);
    if (report->top && times->len > report->top)
        g_array_set_size(times, report->top);
    g_autoptr(grid_t) grid = timeline_grid(report, times);
    const uint32_t *time = (const uint32_t *)times->data;

    text_print_row(report, grid, 0, STYLE_DIM);
    for (guint i = 0; i < times->len; i++) {
        if (i && report->order == ORDER_TIME)
            timeline_print_gap(
                report, time[i - 1],
                g_array_index(report->view->usage->steps, struct usage_total, time[i - 1]).covered,
                time[i]);
        text_print_row(report, grid, i + 1, STYLE_PLAIN);
    }
}

void usage_text_print(const struct report *report)
{
    struct report own = *report;

    if (!report->view->usage->total.covered)
        return;
    own.by = report->view->usage->by;
    usage_text_heading(&own, NULL);
    fputc('\n', report->out);
    (report_is_timeline(report) ? steps_print : rows_print)(&own);
}
