#include "report/heading.h"
#include "base/printable.h"
#include "base/times.h"
#include "base/units.h"
#include "report/quality.h"
#include "report/text.h"

#include <math.h>

static const struct {
    const char *name, *meaning;
} meanings[] = {
    {"no_stack", "without a stack, as a table was full (raise --max-memory or --max-rows)"},
    {"no_process", "without a process, as a table was full (raise --max-memory or --max-rows)"},
    {"no_walk", "with the stack of a like wait, or none, to stay within the budget for walks"},
    {"no_end", "whose end the kernel did not report"},
    {"no_room", "for which the table of open waits had no room (raise --max-memory)"},
    {"no_user_stack", "without user callers (see aggprof check)"},
    {"no_unwind", "in a file whose unwind table was not loaded, so callers may be missing"},
    {"no_path", "without the path of a file or cgroup, as a table was full (raise --max-memory)"},
    {"recursion", "skipped by the kernel while other BPF code ran"},
    {"missed", "timer ticks missed while interrupts were off or the virtual CPU was paused"},
    {"throttled", "throttled by the kernel (lower the rate)"},
    {"multiplexed", "or so while other events had the hardware counter (ask for fewer)"},
};

char *heading_amount(const struct view_profile *profile, uint64_t total)
{
    return profile->about.unit == UNIT_EVENTS ? number_text(total) : duration_text(total);
}

const char *heading_rate_name(const struct view_profile *profile)
{
    return profile->about.unit == UNIT_EVENTS  ? "per second"
           : profile->about.kind == KIND_WAITS ? "threads waiting"
                                               : "CPUs busy";
}

int heading_rate_places(double rate)
{
    return rate >= 1e-7 ? MAX(1 - (int)floor(log10(rate)), 2) : 2;
}

void heading_print_causes(const struct report *report, const char *label, const GArray *causes)
{
    for (guint i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        g_autofree char *name = printable(string_at(&report->view->dictionary, cause->name));
        g_autofree char *count = number_text(cause->count);
        const char *meaning = name;

        for (size_t j = 0; j < G_N_ELEMENTS(meanings); j++)
            if (g_str_equal(meanings[j].name, name))
                meaning = meanings[j].meaning;
        if (cause->count)
            fprintf(report->out, "  %s: %s %s\n", label, count, meaning);
    }
}

static void span_print(const struct report *report, const struct view_profile *profile)
{
    const struct view *view = report->view;
    g_autofree char *name = printable(string_at(&view->dictionary, profile->about.name));
    g_autofree char *span = time_span(view->start, view->end);
    g_autofree char *covered = duration_text(profile->covered);
    g_autofree char *windows = number_text(view->windows);
    g_autofree char *hosts =
        view->hosts->len == 1
            ? printable(string_at(&view->dictionary, g_array_index(view->hosts, uint32_t, 0)))
            : g_strdup_printf("%u hosts", view->hosts->len);

    text_styled(report, STYLE_BOLD, name);
    fprintf(report->out, " on %s, %s (%s in %s window%s)\n", hosts, span, covered, windows,
            view->windows == 1 ? "" : "s");
}

static void total_print(const struct report *report, const struct view_profile *profile)
{
    const struct amount *selected = &profile->selected;
    const double rate = (double)selected->total / (double)MAX(profile->covered, 1);
    g_autofree char *total = heading_amount(profile, selected->total);
    g_autofree char *count = number_text(selected->count);
    const bool waits = profile->about.kind == KIND_WAITS;
    g_autofree char *often = rate * SECOND < 1000 ? g_strdup_printf("%.1f", rate * SECOND)
                                                  : number_text((uint64_t)MIN(rate * SECOND, 1e19));

    if (profile->about.unit == UNIT_EVENTS)
        fprintf(report->out, "  %s per second: %s events", often, total);
    else
        fprintf(report->out, "  %.*f %s: %s", heading_rate_places(rate), rate,
                heading_rate_name(profile), total);
    fprintf(report->out, " in %s %s%s", count, waits ? "wait" : "sample",
            selected->count == 1 ? "" : "s");
    if (selected->open)
        fprintf(report->out, ", and %" G_GUINT64_FORMAT " still open", selected->open);
    if (selected->total != profile->total_all)
        fprintf(report->out, ", selected as %.1f%% of all",
                100 * (double)selected->total / (double)MAX(profile->total_all, 1));
    fputc('\n', report->out);
}

static void definition_print(const struct report *report, const struct profile *about)
{
    g_autofree char *event = printable(string_at(&report->view->dictionary, about->event));
    g_autofree char *filter = printable(string_at(&report->view->dictionary, about->filter));
    g_autofree char *filtered = number_text(about->filtered);

    if (about->event != about->name)
        fprintf(report->out, "  event: %s\n", event);
    if (about->filter)
        fprintf(report->out, "  filter: %s (it rejected %s)\n", filter, filtered);
}

void heading_print(const struct report *report, const struct view_profile *profile)
{
    span_print(report, profile);
    total_print(report, profile);
    definition_print(report, &profile->about);
    quality_print(report, profile);
    heading_print_causes(report, "degraded", profile->about.degraded);
    heading_print_causes(report, "lost", profile->about.lost);
}
