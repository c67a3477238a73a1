#include "cli/query.h"

#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "host/privileges.h"
#include "query/notes.h"
#include "report/formats.h"
#include "report/usage_text.h"
#include "symbolize/sources.h"

#include <errno.h>
#include <malloc.h>
#include <unistd.h>

#define QUIET_FOR (SECOND / 2)
#define BETWEEN_UPDATES (SECOND / 10)
#define CLEAR_LINE "\r\033[K"

struct filling {
    struct view *view;
    struct sources *sources; /* or NULL */
    int64_t next_update;
    bool shown;
};

bool query_check_range(struct span range, const char *options, GError **error)
{
    if (range.start == UNSET || range.end == UNSET || range.start <= range.end)
        return true;
    g_autofree char *span = time_span(range.start, range.end);

    return fail_usage(error,
                      "the range %s ends before it starts; check %s, where a time of day alone is "
                      "its latest past occurrence",
                      span, options);
}

static bool keys_check(const struct query_options *query, const struct report *report,
                       GError **error)
{
    const struct grouping *by = &report->by;
    const struct grouping detail = format_detail(query->format, report);

    if (query->format->whole_stacks && grouping_has(by, BY_FUNCTION))
        return fail_usage(error,
                          "the %s format always has whole stacks; leave function out of --by",
                          query->format->name);
    if (report->of_usage)
        return true;
    if (!report->lines && (grouping_has(by, BY_SOURCE) || grouping_has(by, BY_LINE) ||
                           query->selection.excluded[BY_LINE]))
        return fail_usage(error, "summaries hold no source lines; add --lines to look them up");
    if (report->of_changes && grouping_has(by, BY_TIME))
        return fail_usage(error,
                          "two ranges have no time in common; leave out --by time and --step");
    if (report->order == ORDER_INCLUSIVE && !grouping_has(&detail, BY_FUNCTION))
        return fail_usage(error, "only functions have an inclusive total; add --by function");
    return true;
}

/* An ending on the command line says more than the config file's format does. */
static bool format_choose(struct query_options *query, const struct invocation *invocation,
                          GError **error)
{
    const struct format *by_ending = query->output ? format_by_ending(query->output) : NULL;

    if (by_ending && options_source(invocation, "output") > options_source(invocation, "format"))
        query->format = by_ending;
    if (!query->format && query->output && strchr(path_base(query->output), '.'))
        return fail_usage(error, "the ending of %s names no format; choose one with --format",
                          query->output);
    if (!query->format)
        query->format = &text_format;
    return true;
}

bool query_plan(struct query_options *query, const struct invocation *invocation,
                struct report *report, GError **error)
{
    if (!query_check_range(query->range, "--since and --until", error))
        return false;
    if (!format_choose(query, invocation, error))
        return false;
    if (query->format->binary && !query->output && isatty(STDOUT_FILENO))
        return fail_usage(error, "the %s format is not text; write it to a file with -o",
                          query->format->name);
    if (query->step && !grouping_has(&query->by, BY_TIME) && !query->format->steps)
        grouping_add(&report->by, BY_TIME);
    for (uint32_t i = 0; i < query->by.length; i++)
        grouping_add(&report->by, query->by.by[i]);
    report->order = MAX(query->order, 0);
    report->top = query->top;
    report->lines = query->lines;
    if (query->order < 0 && report->by.by[0] == BY_TIME && !query->top)
        report->order = ORDER_TIME;
    return keys_check(query, report, error);
}

struct reader *query_open(const char *directory, char *const *paths, GError **error)
{
    char *store[] = {(char *)directory, NULL};

    if (paths[0])
        return reader_open(paths, error);
    if (!access(store[0], F_OK) || errno != ENOENT)
        return reader_open(store, error);
    (void)fail(error,
               "cannot read the store %s: it does not exist; start aggprof daemon, or name a "
               "file, as in aggprof dump profile.aggprof",
               store[0]);
    return NULL;
}

/* Another process's files, such as a container's store, are at /proc/PID/root. */
static uint64_t path_privileges(const char *path)
{
    return PRIVILEGE(CAP_DAC_READ_SEARCH) |
           (g_str_has_prefix(path, "/proc/") ? PRIVILEGE(CAP_SYS_PTRACE) : 0);
}

bool query_confine(const char *store, char *const *paths, const char *output_path,
                   struct output **output, GError **error)
{
    uint64_t kept = path_privileges(store);

    for (; *paths; paths++)
        kept |= path_privileges(*paths);
    *output = output_path ? output_open(output_path, error) : NULL;
    if (output_path && !*output)
        return false;
    return privileges_keep_only(kept | (*output ? output_privileges(*output) : 0), error);
}

bool query_newest_hour(int64_t now, struct reader *reader, struct span *hour)
{
    struct span held;

    if (!reader_span(reader, now + HOUR, &held) && !reader_span(reader, INT64_MAX, &held))
        return false;
    *hour = (struct span){held.end - HOUR, held.end};
    return true;
}

struct reader *query_begin(const struct query_options *query, const struct invocation *invocation,
                           struct output **output, struct span *range, GError **error)
{
    g_autoptr(reader_t) reader = query_open(query->directory, invocation->words, error);

    if (!reader ||
        !query_confine(query->directory, invocation->words, query->output, output, error))
        return NULL;
    *range = query->range;
    if (!invocation->words[0] && range->start == UNSET && range->end == UNSET)
        query_newest_hour(query->now, reader, range);
    return g_steal_pointer(&reader);
}

static void filling_progress(void *context, guint done, guint files)
{
    struct filling *filling = context;
    const int64_t now = time_now(CLOCK_MONOTONIC);

    if (done == files && filling->shown) {
        fputs(CLEAR_LINE, stderr);
        filling->shown = false;
    } else if (done < files && now >= filling->next_update) {
        fprintf(stderr, CLEAR_LINE "reading file %u of %u", done + 1, files);
        filling->next_update = now + BETWEEN_UPDATES;
        filling->shown = true;
    }
}

static void filling_note(void *context, struct summary *summary,
                         G_GNUC_UNUSED const GPtrArray *windows)
{
    sources_note(((struct filling *)context)->sources, summary);
}

static void filling_add(void *context, struct summary *summary, const GPtrArray *windows)
{
    const struct filling *filling = context;

    if (filling->sources)
        sources_apply(filling->sources, summary);
    view_add(filling->view, summary, windows);
}

static bool filling_takes_rollups(void *context, G_GNUC_UNUSED const struct summary *summary,
                                  const GPtrArray *rollups)
{
    return view_takes_rollups(((struct filling *)context)->view, rollups);
}

static bool view_fill(struct view *view, const struct query_options *query, struct reader *reader,
                      struct span range, enum range_match match)
{
    g_autoptr(sources_t) sources =
        query->lines || query->debug_directories->len ? sources_new(query->lines) : NULL;
    struct filling filling = {view, sources, time_now(CLOCK_MONOTONIC) + QUIET_FOR, false};
    struct visitor visitor = {filling_note,
                              &filling,
                              {.stacks = sources || view_needs_stacks(view),
                               .gauges = true,
                               .task_gauges = view->usage,
                               .profile = view->options.only_usage ? USAGE_NAME : query->event,
                               .takes_rollups = filling_takes_rollups},
                              isatty(STDERR_FILENO) ? filling_progress : NULL};

    if (sources && reader_visit(reader, range, match, visitor))
        sources_look_up(sources, query->debug_directories);
    visitor.visit = filling_add;
    return reader_visit(reader, range, match, visitor);
}

static void view_fill_or_explain(struct view *view, const struct query_options *query,
                                 struct reader *reader, struct span range)
{
    struct span held;

    if (view_fill(view, query, reader, range, BY_MIDPOINT))
        return;
    if (view_fill(view, query, reader, range, BY_OVERLAP)) {
        error_say(
            "no window has its midpoint in that range, so these are the ones that overlap it");
    } else if (reader_span(reader, INT64_MAX, &held)) {
        g_autofree char *span = time_span(held.start, held.end);

        error_say("there is no data in that range; the summaries span %s", span);
    } else if (!reader_skipped(reader)->len) {
        error_say("there are no summaries in %s", reader_first_path(reader));
    }
}

static void view_note_skipped(struct view *view, struct reader *reader)
{
    g_autoptr(GArray) skipped = reader_take_skipped(reader);

    for (guint i = 0; i < skipped->len; i++) {
        const struct skipped_file *file = &g_array_index(skipped, struct skipped_file, i);

        error_say("skipped %s: %s", file->path, file->reason);
        g_ptr_array_add(view->skipped, g_strdup(file->path));
    }
}

static void view_note(const struct view *view, const struct query_options *query, const char *side)
{
    g_autoptr(GPtrArray) notes = notes_about(view, &query->by, query->step);

    for (guint i = 0; i < notes->len; i++)
        error_say("%s%s%s", side ? side : "", side ? " side: " : "", (const char *)notes->pdata[i]);
}

/* The shortest round step that cuts what the range holds into at most so many. */
static int64_t step_choose(struct reader *reader, struct span range, int steps)
{
    static const int64_t round[] = {SECOND,      5 * SECOND,  15 * SECOND, MINUTE,   5 * MINUTE,
                                    15 * MINUTE, 30 * MINUTE, HOUR,        3 * HOUR, 6 * HOUR,
                                    12 * HOUR,   DAY,         7 * DAY};
    struct span held = {0};
    size_t i = 0;

    reader_span(reader, range.end, &held);
    while (i + 1 < G_N_ELEMENTS(round) &&
           round[i] * steps < MIN(range.end, held.end) - MAX(range.start, held.start))
        i++;
    return round[i];
}

struct view *query_view(const struct query_options *query, const struct report *report,
                        struct reader *reader, struct span range, const char *side, GError **error)
{
    const struct format *format = query->format;
    const struct grouping usage =
        format == &text_format ? usage_text_grouping(report->by) : report->by;
    /* A timeline of all profiles ends with one of usage. */
    const bool with_usage = format == &text_format && report_is_timeline(report) && !query->event &&
                            selection_is_of_processes(&query->selection);
    struct view_options options = {
        report->of_usage ? usage : format_detail(format, report),
        &query->selection,
        query->event,
        query->step,
        format->build_ids || report->of_changes,
        query->native || (format == &json_format && !report->by.length && !report->of_changes),
        report->of_usage || with_usage ? &usage : NULL,
        report->of_usage};

    /* The verdict on a regression goes by JSON's rows, whatever is printed. */
    const struct grouping judged = format_detail(&json_format, report);

    for (uint32_t i = 0; report->of_changes && i < judged.length; i++)
        grouping_add(&options.detail, judged.by[i]);
    range = (struct span){MAX(range.start, 0), range.end == UNSET ? INT64_MAX : range.end};
    if (!options.step && format->steps)
        options.step = step_choose(reader, range, format->steps);
    g_autoptr(view_t) view = view_new(&options);

    /* Each file needs about the memory that the last one freed. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);

    view_fill_or_explain(view, query, reader, range);
    if (view->error) {
        g_propagate_error(error, g_steal_pointer(&view->error));
        return NULL;
    }
    view_finish(view);
    view_note_skipped(view, reader);
    view_note(view, query, side);
    return g_steal_pointer(&view);
}

bool query_print(const struct format *format, struct report *report, struct output *output,
                 GError **error)
{
    output_attach(report, output ? output_stream(output) : stdout);
    (report->of_changes ? format->print_changes : format->print)(report);
    if (output)
        return output_commit(output, error);
    fflush(stdout); /* before any verdict on standard error; main checks that all was written */
    return true;
}
