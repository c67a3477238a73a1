#include "report/status.h"

#include "base/printable.h"
#include "base/times.h"
#include "base/units.h"
#include "report/heading.h"
#include "report/json.h"

#include <math.h>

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
    if (status->writer_is_daemon && g_str_equal(status->capture, "none"))
        fprintf(out, "running in the daemon, process %d; it is not pinned in %s\n", status->writer,
                status->pin);
    else if (status->pin_problem)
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
        fprintf(out, LABEL "%sprocess %d\n", "writer",
                status->writer_is_daemon ? "the daemon, " : "", status->writer);
    else
        fprintf(out, LABEL "none is running now\n", "writer");
}

static void failures_print(const struct view *view, FILE *out)
{
    const uint64_t indexing = view_gauge(view, GAUGE_INDEX_FAILURES),
                   caching = view_gauge(view, GAUGE_CACHE_FAILURES);

    if (indexing)
        fprintf(out,
                INDENT "indexers failed or ran out of time %" G_GUINT64_FORMAT
                       " time%s; their files have no "
                       "names, and dump says which\n",
                indexing, indexing == 1 ? "" : "s");
    if (caching)
        fprintf(out,
                INDENT "the cache could not take %" G_GUINT64_FORMAT
                       " index%s; free some space, or "
                       "raise --cache-size\n",
                caching, caching == 1 ? "" : "es");
}

static void recent_print(const struct status_report *status, FILE *out)
{
    const struct view *view = status->recent;
    const struct report report = {.view = view, .out = out};
    g_autofree char *memory = size_text(view_gauge(view, GAUGE_MEMORY));
    const uint64_t programs = view_gauge(view, GAUGE_PROGRAMS_CPU);
    const bool estimated = view_gauge(view, GAUGE_PROGRAMS_ESTIMATED);
    g_autofree char *duration = duration_text(view->duration);

    fprintf(out, LABEL "over the newest %s\n", "recent", duration);
    heading_print_scope(&report, "       scope", view);
    for (guint i = 0; i < view->profiles->len; i++) {
        const struct view_profile *profile = view->profiles->pdata[i];
        g_autofree char *name = printable(string_at(&view->dictionary, profile->about.name));
        g_autofree char *count = number_text(profile->selected.count);

        fprintf(out, INDENT "%s: %s%s %s\n", name, profile->about.heaviest ? "about " : "", count,
                profile->about.kind == KIND_WAITS ? "waits" : "samples");
        heading_print_causes(&report, INDENT "degraded", profile->about.degraded);
        heading_print_causes(&report, INDENT "lost", profile->about.lost);
    }
    if (view->usage_covered) {
        g_autofree char *covered = duration_text(view->usage_covered);

        fprintf(out, INDENT "usage: %s\n", covered);
        heading_print_causes(&report, INDENT "lost", view->usage_about.lost);
    }
    failures_print(view, out);
    if (!view_gauge(view, GAUGE_MEMORY))
        return;
    fprintf(out, LABEL "%s with maps; %.3f%% of a CPU in user space", "cost", memory,
            100 * cpu_share(view, view_gauge(view, GAUGE_LOOP_CPU)));
    if (programs)
        fprintf(out, ", and %s%.3f%% in the kernel", estimated ? "about " : "",
                100 * cpu_share(view, programs));
    fputs(programs && !estimated
              ? "\n"
              : "\n" INDENT "to time the kernel's part exactly, set kernel.bpf_stats_enabled=1\n",
          out);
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
    fprintf(out, INDENT "%s\n", status->limits);
    if (status->disk_full) {
        g_autofree char *when = time_local(status->disk_full, "%F %T");

        fprintf(out, INDENT "its disk was full at %s, so the oldest summaries gave way\n", when);
    }
    if (!status->recent->windows)
        return;
    g_autofree char *span = time_span(status->span.start, status->span.end);
    g_autofree char *age = duration_text(MAX(time_now(CLOCK_REALTIME) - status->recent->end, 0));

    fprintf(out, INDENT "%s; the last window ended %s ago\n", span, age);
    recent_print(status, out);
}

static void recent_put(struct json *json, const struct view *view)
{
    const uint64_t programs = view_gauge(view, GAUGE_PROGRAMS_CPU);

    json_open(json, "recent", '{');
    json_span(json, view);
    json_number(json, "index_failures", view_gauge(view, GAUGE_INDEX_FAILURES));
    json_number(json, "cache_failures", view_gauge(view, GAUGE_CACHE_FAILURES));
    json_open(json, "profiles", '[');
    for (guint i = 0; i < view->profiles->len; i++) {
        json_open(json, NULL, '{');
        json_profile(json, view, view->profiles->pdata[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_open(json, "cost", '{');
    json_real(json, "loop_cpus", cpu_share(view, view_gauge(view, GAUGE_LOOP_CPU)));
    json_real(json, "programs_cpus", programs ? cpu_share(view, programs) : NAN);
    json_bool(json, "estimated", view_gauge(view, GAUGE_PROGRAMS_ESTIMATED));
    json_number(json, "memory", view_gauge(view, GAUGE_MEMORY));
    json_close(json, '}');
}

void status_print_json(const struct status_report *status, FILE *out)
{
    struct json *json = &(struct json){.out = out, .indented = true};

    json_open(json, NULL, '{');
    json_number(json, "schema", JSON_SCHEMA);
    json_open(json, "capture", '{');
    json_string(json, "pin", status->pin);
    json_string(json, "state", status->capture);
    json_string(json, "problem", status->pin_problem);
    json_number_if(json, "daemon", status->writer_is_daemon, status->writer);
    json_open(json, "events", '[');
    for (guint i = 0; i < status->events->len; i++)
        json_string(json, NULL, status->events->pdata[i]);
    json_close(json, ']');
    json_time_if(json, "window_start", status->window_start, status->window_start);
    json_close(json, '}');
    json_open(json, "store", '{');
    json_string(json, "path", status->store);
    json_string(json, "problem", status->store_problem);
    json_number_if(json, "writer", status->writer, status->writer);
    json_number(json, "files", status->files);
    json_number(json, "bytes", status->bytes);
    json_time_if(json, "start", status->span.start, status->span.start);
    json_time_if(json, "end", status->span.end, status->span.end);
    json_number_if(json, "max_size", status->max_size, status->max_size);
    json_number_if(json, "max_age", status->max_age, status->max_age);
    json_time_if(json, "disk_full", status->disk_full, status->disk_full);
    json_close(json, '}');
    if (status->recent->windows) {
        recent_put(json, status->recent);
    } else {
        json_string(json, "recent", NULL);
        json_string(json, "cost", NULL);
    }
    json_close(json, '}');
}
