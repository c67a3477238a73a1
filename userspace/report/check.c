#include "report/check.h"
#include "base/printable.h"

#include <json-c/json.h>

#define LINE_WIDTH 80

static const char *finding_status(const struct finding *finding)
{
    if (finding->ok)
        return "ok";
    if (!finding->problem)
        return "skipped";
    return finding->required ? "failed" : "warning";
}

static char *finding_detail(const struct finding *finding)
{
    if (finding->problem)
        return printable(finding->problem->message);
    return g_strdup(finding->ok ? finding->meaning : "not tried, as it needs what failed above");
}

void findings_print_text(const struct findings *findings, FILE *out)
{
    g_autofree char *kernel = printable(findings->kernel);

    for (size_t i = 0; i < findings->count; i++) {
        g_autofree char *detail = finding_detail(&findings->each[i]);

        fprintf(out, "%-8s %-16s %s\n", finding_status(&findings->each[i]), findings->each[i].name,
                detail);
    }
    int column =
        findings->events->len
            ? fprintf(
                  out,
                  "\nEvents that can be sampled, besides tracepoints and mem:ADDRESS breakpoints:")
            : 0;
    for (guint i = 0; i < findings->events->len; i++) {
        const char *name = findings->events->pdata[i];

        if (column + (int)strlen(name) >= LINE_WIDTH)
            column = fprintf(out, "\n ");
        column += fprintf(out, " %s%s", name, i + 1 == findings->events->len ? "\n" : "");
    }
    fprintf(out, "\naggprof %s profile this host (Linux %s).\n",
            findings->usable ? "can" : "cannot", kernel);
}

void findings_print_json(const struct findings *findings, FILE *out)
{
    g_autofree char *kernel = printable(findings->kernel);
    json_object *all = json_object_new_object();
    json_object *checks = json_object_new_array();
    json_object *events = json_object_new_array();

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->each[i];
        g_autofree char *detail = finding_detail(finding);
        json_object *check = json_object_new_object();

        json_object_object_add(check, "name", json_object_new_string(finding->name));
        json_object_object_add(check, "ok", json_object_new_boolean(finding->ok));
        json_object_object_add(check, "status", json_object_new_string(finding_status(finding)));
        json_object_object_add(check, "detail", json_object_new_string(detail));
        json_object_array_add(checks, check);
    }
    for (guint i = 0; i < findings->events->len; i++)
        json_object_array_add(events, json_object_new_string(findings->events->pdata[i]));
    json_object_object_add(all, "schema", json_object_new_int(1));
    json_object_object_add(all, "ok", json_object_new_boolean(findings->usable));
    json_object_object_add(all, "kernel", json_object_new_string(kernel));
    json_object_object_add(all, "checks", checks);
    json_object_object_add(all, "events", events);
    fprintf(out, "%s\n",
            json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(all);
}
