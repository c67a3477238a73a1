#include "report/report.h"
#include "base/error.h"
#include "base/printable.h"
#include "base/spelling.h"
#include "base/when.h"

static const struct format *const formats[] = {&text_format, &json_format, &folded_format};

const struct format *format_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(formats)];

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        names[i] = formats[i]->name;
    const int found = SPELLING_FIND(name, "format", names, error);
    return found < 0 ? NULL : formats[found];
}

const struct format *format_for_file(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *ending = strrchr(name, '.');

    if (!ending)
        return &text_format;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!g_ascii_strcasecmp(ending, formats[i]->ending))
            return formats[i];
    (void)fail_usage(error, "the ending of %s names no format; choose one with --format", path);
    return NULL;
}

GArray *report_rows(const struct report *report, const struct view_profile *profile,
                    const struct grouping *by, uint64_t top)
{
    GArray *rows = group_rows(report->view, profile, by, report->order);

    if (top && rows->len > top)
        g_array_set_size(rows, top);
    return rows;
}

char *report_value(const struct view *view, enum field_id field, uint32_t value)
{
    switch (fields[field].type) {
    case FIELD_NUMBER:
        return value ? g_strdup_printf("%u", value) : g_strdup("-");
    case FIELD_FLAG:
        return g_strdup(value ? "yes" : "no");
    case FIELD_TIME:
        return when_local(view_time(view, value), "%F %T");
    default:
        return printable(group_text(view, field, value));
    }
}
