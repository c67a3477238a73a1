#include "report/report.h"
#include "base/error.h"
#include "base/printable.h"
#include "base/spelling.h"
#include "base/times.h"
#include "report/folded.h"

const struct format *const all_formats[FORMATS] = {&text_format,   &json_format,  &csv_format,
                                                   &folded_format, &pprof_format, &html_format};

const struct format *format_find(const char *name, GError **error)
{
    const char *names[FORMATS];

    for (size_t i = 0; i < FORMATS; i++)
        names[i] = all_formats[i]->name;
    const int found = SPELLING_FIND(name, "format", names, error);
    return found < 0 ? NULL : all_formats[found];
}

const struct format *format_for_file(const char *path, GError **error)
{
    g_autofree char *name = g_ascii_strdown(path_base(path), -1);

    if (!strchr(name, '.'))
        return &text_format;
    for (size_t i = 0; i < FORMATS; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(all_formats[i]->endings); j++)
            if (all_formats[i]->endings[j] && g_str_has_suffix(name, all_formats[i]->endings[j]))
                return all_formats[i];
    (void)fail_usage(error, "the ending of %s names no format; choose one with --format", path);
    return NULL;
}

struct grouping format_detail(const struct format *format, const struct report *report)
{
    struct grouping detail = {0};

    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct report own = *report;

        format->complete(&own, shape);
        for (uint32_t i = 0; i < own.by.length; i++)
            grouping_add(&detail, own.by.by[i]);
    }
    return detail;
}

enum shape report_shape(const struct view *view, const struct view_profile *profile)
{
    const char *event = string_at(&view->dictionary, profile->about.event);

    if (profile->about.kind == KIND_SAMPLES)
        return SHAPE_SAMPLES;
    return g_str_equal(event, "offcpu")  ? SHAPE_OFFCPU
           : g_str_equal(event, "futex") ? SHAPE_FUTEX
                                         : SHAPE_LOCK;
}

struct report report_for(const struct report *report, const struct format *format,
                         const struct view_profile *profile)
{
    struct report own = *report;

    format->complete(&own, report_shape(report->view, profile));
    return own;
}

GArray *report_rows(const struct report *report, const struct view_profile *profile, uint64_t top)
{
    GArray *rows = group_rows(report->view, profile, &report->by, report->order);

    if (top && rows->len > top)
        g_array_set_size(rows, top);
    return rows;
}

GArray *report_changes(const struct report *report, const struct pair *pair, uint64_t top)
{
    GArray *rows =
        comparison_rows(report->comparison, pair, &report->by, report->order == ORDER_INCLUSIVE);

    if (top && rows->len > top)
        g_array_set_size(rows, top);
    return rows;
}

const char *report_unit(const struct profile *about)
{
    return about->unit == UNIT_EVENTS ? "events" : "nanoseconds";
}

char *report_value(const struct view *view, enum field_id field, uint32_t value)
{
    switch (fields[field].type) {
    case FIELD_NUMBER:
        return value ? g_strdup_printf("%u", value) : g_strdup("-");
    case FIELD_NAME:
        return printable(value ? group_text(view, field, value) : "-");
    case FIELD_STACK:
        return folded_stack(&view->dictionary, value);
    case FIELD_FLAG:
        return g_strdup(value ? "yes" : "no");
    case FIELD_TIME:
        return time_local(view_time(view, value), "%F %T");
    default:
        return printable(group_text(view, field, value));
    }
}
