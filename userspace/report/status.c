#include "report/status.h"

#include "base/printable.h"
#include "base/times.h"
#include "base/units.h"
#include "report/heading.h"
#include "report/json.h"

#define LABEL "%-9s"
#define INDENT "         "

static double cpu_share(const struct view *view, uint64_t spent)
{
    return (double)spent / (double)MAX(view->duration, 1);
}

static void capture_print(const struct status_report *status, FILE *out)
{
    g_autofree char *since = time_local(status->window_start, "%F %T");

    fprintf(out, LABEL, "capture");
    if (status->pin_problem)
        fprintf(out, "unknown: %s\n", status->pin_problem);
    else if (status->events->len)
        fprintf(out, "pinned in %s; its window began at %s\n", status->pin, since);
    else if (g_str_equal(status->capture, "other_layout"))
        fprintf(out, "pinned in %s by another version; aggprof collect --start replaces it\n",
                status->pin);
    else
        fprintf(out, "none is pinned in %s\n", status->pin);
    for (guint i = 0; i < status->events->len; i++) {
        g_autofree char *event = printable(status->events->pdata[i]);

        fprintf(out, INDENT "%s\n", event);
    }
    if (status->writer)
        fprintf(out, LABEL "process %d\n", "writer", status->writer);
    else
        fprintf(out, LABEL "none is running now\n", "writer");
}

static void recent_print(const struct status_report *status, FILE *out)
{
    const struct view *view = status->recent;
    const struct report report = {.view = view, .out = out};
    g_autofree char *memory = size_text(view->cost.memory);
    g_autofree char *duration = duration_text(view->duration);

    fprintf(out, LABEL "over the newest %s\n", "recent", duration);
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct view_profile *profile = view->profiles->pdata[i];
        g_autofree char *name = printable(string_at(&view->dictionary, profile->about.name));
        g_autofree char *count = number_text(profile->selected.count);

        fprintf(out, INDENT "%s: %s %s\n", name, count,
                profile->about.kind == KIND_WAITS ? "waits" : "samples");
        heading_print_causes(&report, INDENT "degraded", profile->about.degraded);
        heading_print_causes(&report, INDENT "lost", profile->about.lost);
    }
    if (!view->cost.memory)
        return;
    fprintf(out, LABEL "%s with maps; %.3f%% of a CPU in user space", "cost", memory,
            100 * cpu_share(view, view->cost.loop));
    if (view->cost.programs)
        fprintf(out, ", and %.3f%% in the kernel\n", 100 * cpu_share(view, view->cost.programs));
    else
        fputs("\n" INDENT "to time the kernel's part too, set kernel.bpf_stats_enabled=1\n", out);
}

void status_print_text(const struct status_report *status, FILE *out)
{
    g_autofree char *files = number_text(status->files);
    g_autofree char *size = size_text(status->bytes);

    capture_print(status, out);
    if (status->store_problem) {
        fprintf(out, LABEL "%s: %s\n", "store", status->store, status->store_problem);
        return;
    }
    fprintf(out, LABEL "%s: %s in %s file%s\n", "store", status->store, size, files,
            status->files == 1 ? "" : "s");
    if (!status->recent->windows)
        return;
    g_autofree char *span = time_span(status->span.start, status->span.end);
    g_autofree char *age = duration_text(MAX(time_now(CLOCK_REALTIME) - status->recent->end, 0));

    fprintf(out, INDENT "%s; the last window ended %s ago\n", span, age);
    recent_print(status, out);
}

static json_object *text_json(const char *text)
{
    return text ? json_take_text(g_utf8_make_valid(text, -1)) : NULL;
}

static json_object *time_json(int64_t when)
{
    return when ? json_take_text(time_iso(when)) : NULL;
}

static json_object *recent_json(const struct view *view)
{
    json_object *out = json_span(json_object_new_object(), view);
    json_object *profiles = json_object_new_array();

    for (guint i = 0; i < view->profiles->len; i++)
        json_object_array_add(profiles, json_profile(view, view->profiles->pdata[i]));
    json_object_object_add(out, "profiles", profiles);
    return out;
}

static json_object *cost_json(const struct view *view)
{
    json_object *out = json_object_new_object();

    json_object_object_add(out, "loop_cpus",
                           json_object_new_double(cpu_share(view, view->cost.loop)));
    json_object_object_add(
        out, "programs_cpus",
        view->cost.programs ? json_object_new_double(cpu_share(view, view->cost.programs)) : NULL);
    json_object_object_add(out, "memory", json_object_new_uint64(view->cost.memory));
    return out;
}

void status_print_json(const struct status_report *status, FILE *out)
{
    json_object *all = json_object_new_object(), *events = json_object_new_array();
    json_object *capture = json_object_new_object(), *store = json_object_new_object();
    const bool any = status->recent->windows;

    for (guint i = 0; i < status->events->len; i++)
        json_object_array_add(events, text_json(status->events->pdata[i]));
    json_object_object_add(capture, "pin", text_json(status->pin));
    json_object_object_add(capture, "state", text_json(status->capture));
    json_object_object_add(capture, "problem", text_json(status->pin_problem));
    json_object_object_add(capture, "events", events);
    json_object_object_add(capture, "window_start", time_json(status->window_start));
    json_object_object_add(store, "path", text_json(status->store));
    json_object_object_add(store, "problem", text_json(status->store_problem));
    json_object_object_add(store, "writer",
                           status->writer ? json_object_new_int(status->writer) : NULL);
    json_object_object_add(store, "files", json_object_new_uint64(status->files));
    json_object_object_add(store, "bytes", json_object_new_uint64(status->bytes));
    json_object_object_add(store, "start", time_json(status->span.start));
    json_object_object_add(store, "end", time_json(status->span.end));
    json_object_object_add(all, "schema", json_object_new_int(JSON_SCHEMA));
    json_object_object_add(all, "capture", capture);
    json_object_object_add(all, "store", store);
    json_object_object_add(all, "recent", any ? recent_json(status->recent) : NULL);
    json_object_object_add(all, "cost", any ? cost_json(status->recent) : NULL);
    fprintf(out, "%s\n",
            json_object_to_json_string_ext(all, JSON_C_TO_STRING_PRETTY |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(all);
}
