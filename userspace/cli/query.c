#include "cli/query.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/times.h"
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

static bool keys_check(const struct arguments *arguments, const struct report *report,
                       GError **error)
{
    const struct grouping *by = &report->by;
    const struct grouping detail = format_detail(arguments->format, report);

    if (arguments->format->whole_stacks && grouping_has(by, BY_FUNCTION))
        return fail_usage(error,
                          "the %s format always has whole stacks; leave function out of --by",
                          arguments->format->name);
    if (!report->lines && (grouping_has(by, BY_SOURCE) || grouping_has(by, BY_LINE)))
        return fail_usage(error, "summaries hold no source lines; add --lines to look them up");
    if (report->of_changes && grouping_has(by, BY_TIME))
        return fail_usage(error,
                          "two ranges have no time in common; leave out --by time and --step");
    if (report->order == ORDER_INCLUSIVE && !grouping_has(&detail, BY_FUNCTION))
        return fail_usage(error, "only functions have an inclusive total; add --by function");
    return true;
}

bool query_plan(struct arguments *arguments, struct report *report, GError **error)
{
    if (!query_check_range(arguments->range, "--since and --until", error))
        return false;
    if (!arguments->format)
        arguments->format =
            arguments->output ? format_for_file(arguments->output, error) : &text_format;
    if (!arguments->format)
        return false;
    if (arguments->format->binary && !arguments->output && isatty(STDOUT_FILENO))
        return fail_usage(error, "the %s format is not text; write it to a file with -o",
                          arguments->format->name);
    if (arguments->step && !grouping_has(&arguments->by, BY_TIME) && !arguments->format->steps)
        grouping_add(&report->by, BY_TIME);
    for (uint32_t i = 0; i < arguments->by.length; i++)
        grouping_add(&report->by, arguments->by.by[i]);
    report->order = MAX(arguments->order, 0);
    report->top = arguments->top;
    report->lines = arguments->lines;
    if (arguments->order < 0 && report->by.by[0] == BY_TIME && !arguments->top)
        report->order = ORDER_TIME;
    return keys_check(arguments, report, error);
}

struct reader *query_open(const struct arguments *arguments, char *const *paths, GError **error)
{
    char *store[] = {(char *)arguments->store.directory, NULL};

    if (paths[0])
        return reader_open(paths, error);
    if (!access(store[0], F_OK) || errno != ENOENT)
        return reader_open(store, error);
    (void)fail(error,
               "cannot read the store %s: it does not exist; start aggprof daemon, or name a "
               "file, as in aggprof dump " DEFAULT_RECORDING,
               store[0]);
    return NULL;
}

bool query_newest_hour(const struct arguments *arguments, struct reader *reader, struct span *hour)
{
    struct span held;

    if (!reader_span(reader, arguments->now + HOUR, &held) &&
        !reader_span(reader, INT64_MAX, &held))
        return false;
    *hour = (struct span){held.end - HOUR, held.end};
    return true;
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

static bool view_fill(struct view *view, const struct arguments *arguments, struct reader *reader,
                      struct span range, enum range_match match)
{
    g_autoptr(sources_t) sources = arguments->lines || arguments->debug_directories->len
                                       ? sources_new(arguments->lines)
                                       : NULL;
    struct filling filling = {view, sources, time_now(CLOCK_MONOTONIC) + QUIET_FOR, false};
    struct visitor visitor = {filling_note, isatty(STDERR_FILENO) ? filling_progress : NULL,
                              &filling, sources || view_needs_stacks(view)};

    if (sources && reader_visit(reader, range, match, visitor))
        sources_look_up(sources, arguments->debug_directories);
    visitor.visit = filling_add;
    return reader_visit(reader, range, match, visitor);
}

static void view_fill_or_explain(struct view *view, const struct arguments *arguments,
                                 struct reader *reader, struct span range)
{
    struct span held;

    if (view_fill(view, arguments, reader, range, BY_MIDPOINT)) {
        if (!view->windows)
            error_say("no window is from that host; see those there are with --by host");
    } else if (view_fill(view, arguments, reader, range, BY_OVERLAP)) {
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

static void view_note_profiles(const struct view *view)
{
    const char *event = view->options.event;

    for (guint i = 1; i < view->profiles->len; i++) {
        const uint32_t name = ((const struct view_profile *)view->profiles->pdata[i])->about.name;
        guint earlier = 0;

        for (guint j = 0; j < i; j++)
            earlier += ((const struct view_profile *)view->profiles->pdata[j])->about.name == name;
        if (earlier == 1)
            error_say("the profiles named %s differ in event or filter, so they are not added up; "
                      "narrow the range or the paths to get one",
                      string_at(&view->dictionary, name));
    }
    if (view->windows && !view->profiles->len && event) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        GHashTableIter each;
        void *name;

        for (g_hash_table_iter_init(&each, view->names);
             g_hash_table_iter_next(&each, &name, NULL);)
            g_ptr_array_add(names, name);
        g_autofree char *advice = spelling_advice(event, names, NULL);

        error_say("no profile is named '%s' here; %s", event, advice);
    }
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

struct view *query_view(const struct arguments *arguments, const struct report *report,
                        struct reader *reader, struct span range)
{
    const struct format *format = arguments->format;
    struct view_options options = {format_detail(format, report), &arguments->selection,
                                   arguments->event, arguments->step,
                                   format->build_ids || report->of_changes};

    /* The verdict on a regression goes by JSON's rows, whatever is printed. */
    const struct grouping judged = format_detail(&json_format, report);

    for (uint32_t i = 0; report->of_changes && i < judged.length; i++)
        grouping_add(&options.detail, judged.by[i]);
    range = (struct span){MAX(range.start, 0), range.end == UNSET ? INT64_MAX : range.end};
    if (!options.step && format->steps)
        options.step = step_choose(reader, range, format->steps);
    struct view *view = view_new(&options);

    /* Each file needs about the memory that the last one freed. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);

    view_fill_or_explain(view, arguments, reader, range);
    view_note_skipped(view, reader);
    view_note_profiles(view);
    return view;
}

bool query_print(const struct format *format, struct report *report, struct output *output,
                 GError **error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = output ? open_memstream(&text, &size) : stdout;

    output_attach(report, stream);
    (report->of_changes ? format->print_changes : format->print)(report);
    if (fflush(stream) || ferror(stream))
        return fail(error, "cannot write the result: %s", g_strerror(errno));
    if (!output)
        return true;
    fclose(stream);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);

    return output_write(output, bytes, error);
}
