#include "report/check.h"
#include "base/printable.h"

#include <json-c/json.h>

#define LINE_WIDTH 80

static const char *result_status(const struct check_result *result)
{
    if (result->ok)
        return "ok";
    if (!result->problem)
        return "skipped";
    return result->required ? "failed" : "warning";
}

static char *result_detail(const struct check_result *result)
{
    if (result->problem)
        return printable(result->problem->message);
    return g_strdup(result->ok ? result->meaning : "not tried, as it needs what failed above");
}

void check_print_text(const struct check_report *report, FILE *out)
{
    g_autofree char *kernel = printable(report->kernel);

    for (size_t i = 0; i < report->count; i++) {
        g_autofree char *detail = result_detail(&report->each[i]);

        fprintf(out, "%-8s %-16s %s\n", result_status(&report->each[i]), report->each[i].name,
                detail);
    }
    int column =
        report->events->len
            ? fprintf(
                  out,
                  "\nEvents that can be sampled, besides tracepoints and mem:ADDRESS breakpoints:")
            : 0;
    for (guint i = 0; i < report->events->len; i++) {
        const char *name = report->events->pdata[i];

        if (column + (int)strlen(name) >= LINE_WIDTH)
            column = fprintf(out, "\n ");
        column += fprintf(out, " %s%s", name, i + 1 == report->events->len ? "\n" : "");
    }
    fprintf(out, "\naggprof %s profile this host (Linux %s).\n", report->usable ? "can" : "cannot",
            kernel);
}

void check_print_json(const struct check_report *report, FILE *out)
{
    g_autofree char *kernel = printable(report->kernel);
    json_object *all = json_object_new_object();
    json_object *checks = json_object_new_array();
    json_object *events = json_object_new_array();

    for (size_t i = 0; i < report->count; i++) {
        const struct check_result *result = &report->each[i];
        g_autofree char *detail = result_detail(result);
        json_object *check = json_object_new_object();

        json_object_object_add(check, "name", json_object_new_string(result->name));
        json_object_object_add(check, "ok", json_object_new_boolean(result->ok));
        json_object_object_add(check, "status", json_object_new_string(result_status(result)));
        json_object_object_add(check, "detail", json_object_new_string(detail));
        json_object_array_add(checks, check);
    }
    for (guint i = 0; i < report->events->len; i++)
        json_object_array_add(events, json_object_new_string(report->events->pdata[i]));
    json_object_object_add(all, "schema", json_object_new_int(1));
    json_object_object_add(all, "ok", json_object_new_boolean(report->usable));
    json_object_object_add(all, "kernel", json_object_new_string(kernel));
    json_object_object_add(all, "checks", checks);
    json_object_object_add(all, "events", events);
    fprintf(out, "%s\n",
            json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(all);
}
