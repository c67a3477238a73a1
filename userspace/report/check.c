#include "report/check.h"
#include "base/printable.h"
#include "report/json.h"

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
    struct json *json = &(struct json){.out = out, .indented = true};

    json_open(json, NULL, '{');
    json_number(json, "schema", JSON_SCHEMA);
    json_bool(json, "ok", report->usable);
    json_take_string(json, "kernel", printable(report->kernel));
    json_open(json, "checks", '[');
    for (const struct check_result *result = report->each; result < report->each + report->count;
         result++) {
        json_open(json, NULL, '{');
        json_string(json, "name", result->name);
        json_bool(json, "ok", result->ok);
        json_string(json, "status", result_status(result));
        json_take_string(json, "detail", result_detail(result));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "events", '[');
    for (guint i = 0; i < report->events->len; i++)
        json_string(json, NULL, report->events->pdata[i]);
    json_close(json, ']');
    json_close(json, '}');
}
