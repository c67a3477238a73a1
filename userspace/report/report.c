#include "report/report.h"

#include "base/memory.h"
#include "base/printable.h"
#include "base/times.h"
#include "base/units.h"
#include "summary/context.h"

#include <math.h>

struct grouping format_detail(const struct format *format, const struct report *report)
{
    struct grouping detail = {0};

    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct report own = *report;

        format->complete(&own, shape);
        for (uint32_t i = 0; i < own.by.length; i++)
            grouping_add(&detail, own.by.by[i]);
    }
    if (report->sums_up_idle)
        grouping_add(&detail, BY_IDLE);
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

char *report_amount(const struct view_profile *profile, uint64_t total)
{
    return (profile->about.timed   ? duration_text
            : profile->about.sized ? size_text
                                   : number_text)(total);
}

const char *report_rate_name(const struct view_profile *profile)
{
    return !profile->about.timed               ? "per second"
           : profile->about.kind == KIND_WAITS ? "threads waiting"
                                               : "CPUs busy";
}

int report_rate_places(double rate)
{
    return rate >= 1e-7 ? MAX(1 - (int)floor(log10(rate)), 2) : 2;
}

char *report_capture(struct report report,
                     void (*print)(const struct report *, const struct view_profile *),
                     const struct view_profile *profile)
{
    char *text = NULL;
    size_t size;

    report.colour = false;
    report.out = open_memstream(&text, &size);
    if (!report.out)
        memory_exhausted();
    print(&report, profile);
    if (ferror(report.out) || fclose(report.out) || !text)
        memory_exhausted();
    return text;
}

void report_fold_name(GString *line, char *name, const char *suffix)
{
    g_string_append_printf(line, "%s%s%s", line->len ? ";" : "",
                           *name ? g_strdelimit(name, ";", ':') : UNKNOWN_NAME, suffix);
    g_free(name);
}

void report_fold_stack(GString *line, const struct dictionary *dictionary, uint32_t stack)
{
    const struct frame *frame = leaf_of(dictionary, stack);

    if (stack_at(dictionary, stack)->callers)
        report_fold_stack(line, dictionary, stack_at(dictionary, stack)->callers);
    report_fold_name(line,
                     printable(stack ? string_at(dictionary, frame->function) : NO_STACK_NAME),
                     frame->context == CONTEXT_KERNEL ? "_[k]" : "");
}

static char *stack_text(const struct dictionary *dictionary, uint32_t stack)
{
    GString *line = g_string_new(NULL);

    report_fold_stack(line, dictionary, stack);
    return g_string_free(line, FALSE);
}

char *report_value(const struct view *view, enum field_id field, uint32_t value)
{
    switch (fields[field].type) {
    case FIELD_NUMBER:
        return value ? g_strdup_printf("%u", value) : g_strdup("-");
    case FIELD_NAME:
        return printable(value ? group_text(view, field, value) : "-");
    case FIELD_STACK:
        return stack_text(&view->dictionary, value);
    case FIELD_FLAG:
        return g_strdup(value ? "yes" : "no");
    case FIELD_ANSWER:
        return g_strdup(value == ANSWER_YES ? "yes" : value == ANSWER_NO ? "no" : "-");
    case FIELD_TIME:
        /* Where the clocks go back, an hour comes twice. */
        return time_local(view_time(view, value),
                          time_is_repeated(view_time(view, value)) ? "%F %T %Z" : "%F %T");
    default:
        return printable(group_text(view, field, value));
    }
}
