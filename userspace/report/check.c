#include "report/check.h"
#include "base/printable.h"
#include "report/json.h"
#include "summary/languages.h"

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

static char *version_text(const struct runtime *runtime)
{
    return language_version(runtime->language, runtime->major, runtime->minor);
}

static void runtimes_print(const GArray *runtimes, FILE *out)
{
    if (runtimes->len)
        fputs("\nRuntimes that are running. One that is not supported shows only its native "
              "frames:\n",
              out);
    for (guint i = 0; i < runtimes->len; i++) {
        const struct running_runtime *each = &g_array_index(runtimes, struct running_runtime, i);
        g_autofree char *version = version_text(&each->runtime), *path = printable(each->path);
        g_autofree char *name =
            g_strjoin(" ", language_name(each->runtime.language), version, NULL);

        fprintf(out, "  %-12s %-14s %s, in %d process%s\n", name,
                each->runtime.supported ? "supported" : "not supported", path, each->processes,
                each->processes == 1 ? "" : "es");
    }
}

static void runtimes_put(struct json *json, const GArray *runtimes)
{
    json_open(json, "runtimes", '[');
    for (guint i = 0; i < runtimes->len; i++) {
        const struct running_runtime *each = &g_array_index(runtimes, struct running_runtime, i);

        json_open(json, NULL, '{');
        json_string(json, "language", language_name(each->runtime.language));
        json_take_string(json, "version", version_text(&each->runtime));
        json_bool(json, "supported", each->runtime.supported);
        json_take_string(json, "file", g_utf8_make_valid(each->path, -1));
        json_number(json, "processes", each->processes);
        json_close(json, '}');
    }
    json_close(json, ']');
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
    runtimes_print(report->runtimes, out);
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
    runtimes_put(json, report->runtimes);
    json_close(json, '}');
}
