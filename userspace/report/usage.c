#include "report/usage.h"
#include "report/csv.h"
#include "report/json.h"

#include <inttypes.h>

const enum usage_figure usage_columns[USAGE_FIGURES] = {
    USAGE_CPU,        USAGE_RUNQUEUE,   USAGE_THROTTLED,   USAGE_RSS,
    USAGE_RSS_GROWTH, USAGE_READ_BYTES, USAGE_WRITE_BYTES, USAGE_MAJOR_FAULTS,
    USAGE_THREADS,    USAGE_SWAP,       USAGE_OOM_KILLS};

static int group_compare(const void *a, const void *b, void *context)
{
    const struct report *report = context;
    const struct usage_group *left = a, *right = b;
    const enum usage_figure figures[] = {report->figure, USAGE_CPU, USAGE_RSS};
    int order = report->order == ORDER_TIME
                    ? group_compare_values(report->view, BY_TIME, left->values[0], right->values[0])
                    : 0;

    for (size_t i = 0; !order && i < G_N_ELEMENTS(figures); i++)
        order = COMPARE(usage_value(right->figures, figures[i]),
                        usage_value(left->figures, figures[i]));
    for (uint32_t i = 0; !order && i < report->by.length; i++)
        order =
            group_compare_values(report->view, report->by.by[i], left->values[i], right->values[i]);
    return order;
}

GArray *usage_rows(const struct report *report)
{
    GArray *rows = g_array_copy(report->view->usage->groups);

    g_array_sort_with_data(rows, group_compare, (void *)report);
    return rows;
}

static int time_compare(const void *a, const void *b, void *view)
{
    return group_compare_values(view, BY_TIME, *(const uint32_t *)a, *(const uint32_t *)b);
}

GArray *usage_steps(const struct view *view)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t i = 0; i < view->usage->steps->len; i++)
        if (g_array_index(view->usage->steps, struct usage_total, i).covered)
            g_array_append_val(times, i);
    g_array_sort_with_data(times, time_compare, (void *)view);
    return times;
}

static GArray *top_rows(const struct report *report)
{
    GArray *rows = usage_rows(report);

    return report->top && rows->len > report->top ? g_array_set_size(rows, report->top) : rows;
}

static void machine_figures_put(struct json *json, const struct usage_total *total)
{
    json_number(json, "covered", total->machine_covered[MACHINE_BUSY]);
    for (enum machine_figure i = 0; i < MACHINE_FIGURES; i++)
        json_number_if(json, machine_gauges[i].name, total->machine_covered[i], total->machine[i]);
}

static void machine_put(struct json *json, const struct view *view)
{
    g_autoptr(GArray) times = usage_steps(view);

    json_open(json, "machine", '{');
    machine_figures_put(json, &view->usage->total);
    if (grouping_has(&view->usage->by, BY_TIME)) {
        json_open(json, "steps", '[');
        for (guint i = 0; i < times->len; i++) {
            const uint32_t time = g_array_index(times, uint32_t, i);

            json_break(json);
            json_open(json, NULL, '{');
            json_time_if(json, "time", true, view_time(view, time));
            machine_figures_put(json, &g_array_index(view->usage->steps, struct usage_total, time));
            json_close(json, '}');
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

static void row_put(struct json *json, const struct report *report, const struct usage_group *row)
{
    json_break(json);
    json_open(json, NULL, '{');
    json_keys(json, report, row->values);
    for (const enum usage_figure *each = usage_columns; each < usage_columns + USAGE_FIGURES;
         each++)
        json_integer_if(json, usage_gauges[*each].name,
                        usage_is_known(report->view->usage, row->figures, *each),
                        usage_value(row->figures, *each));
    json_close(json, '}');
}

void usage_print_json(const struct report *report)
{
    const struct view *view = report->view;
    g_autoptr(GArray) rows = top_rows(report);
    struct json *json = &(struct json){.out = report->out};

    json_begin(json, view);
    json_number(json, "covered", view->usage->total.covered);
    json_string(json, "filter",
                view->usage_about.filter ? string_at(&view->dictionary, view->usage_about.filter)
                                         : NULL);
    json_causes(json, "lost", view, view->usage_about.lost);
    if (view->usage->total.machine_covered[MACHINE_BUSY])
        machine_put(json, view);
    json_open(json, "rows", '[');
    for (guint i = 0; i < rows->len; i++)
        row_put(json, report, &g_array_index(rows, struct usage_group, i));
    json_close(json, ']');
    json_close(json, '}');
}

void usage_print_csv(const struct report *report)
{
    g_autoptr(GArray) rows = top_rows(report);

    for (int i = 0; i < USAGE_FIGURES; i++)
        fprintf(report->out, "%s%s", i ? "," : "", usage_gauges[usage_columns[i]].name);
    csv_end_line(report, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const struct usage_group *row = &g_array_index(rows, struct usage_group, i);

        for (int j = 0; j < USAGE_FIGURES; j++) {
            fputs(j ? "," : "", report->out);
            if (usage_is_known(report->view->usage, row->figures, usage_columns[j]))
                fprintf(report->out, "%" PRId64, usage_value(row->figures, usage_columns[j]));
        }
        csv_end_line(report, row->values);
    }
}
