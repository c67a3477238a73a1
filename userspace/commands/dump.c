#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "base/when.h"
#include "commands/options.h"
#include "commands/output.h"
#include "store/reader.h"

#include <errno.h>
#include <unistd.h>

static bool dump_plan(struct arguments *arguments, struct report *report, GError **error)
{
    const struct span *range = &arguments->range;

    if (range->start != UNSET && range->end != UNSET && range->start > range->end) {
        g_autofree char *span = when_span(range->start, range->end);

        return fail_usage(error, "the range %s ends before it starts; check --since and --until",
                          span);
    }
    if (!arguments->format)
        arguments->format =
            arguments->output ? format_for_file(arguments->output, error) : &text_format;
    *report = (struct report){
        .by = arguments->by, .order = MAX(arguments->order, 0), .top = arguments->top};
    if (!arguments->format)
        return false;
    if (arguments->format->whole_stacks && grouping_find(&report->by, BY_FUNCTION) >= 0)
        return fail_usage(error,
                          "the %s format always has whole stacks; leave function out of --by",
                          arguments->format->name);
    const struct grouping detail = format_detail(arguments->format, &report->by);
    if (arguments->order < 0 && report->by.by[0] == BY_TIME && !arguments->top)
        report->order = ORDER_TIME;
    if (report->order == ORDER_INCLUSIVE && grouping_find(&detail, BY_FUNCTION) < 0)
        return fail_usage(error, "only functions have an inclusive total; add --by function");
    return true;
}

static struct reader *dump_open(const struct arguments *arguments, GError **error)
{
    char *store[] = {(char *)arguments->store.directory, NULL};

    if (arguments->words[0])
        return reader_open(arguments->words, error);
    if (!access(store[0], F_OK) || errno != ENOENT)
        return reader_open(store, error);
    (void)fail(error,
               "cannot read the store %s: it does not exist; start aggprof daemon, or name a "
               "file, as in aggprof dump " DEFAULT_RECORDING,
               store[0]);
    return NULL;
}

static void dump_fill(const struct arguments *arguments, struct reader *reader, struct view *view)
{
    struct span range = {arguments->range.start,
                         arguments->range.end == UNSET ? INT64_MAX : arguments->range.end};
    struct span held;

    if (!arguments->words[0] && arguments->range.start == UNSET && arguments->range.end == UNSET &&
        reader_span(reader, &held))
        range.start = held.end - HOUR;
    if (reader_fill(reader, view, range, BY_MIDPOINT)) {
        if (!view->windows)
            error_say("no window is from that host; see those there are with --by host");
    } else if (reader_fill(reader, view, range, BY_OVERLAP)) {
        error_say(
            "no window has its midpoint in that range, so these are the ones that overlap it");
    } else if (reader_span(reader, &held)) {
        g_autofree char *span = when_span(held.start, held.end);

        error_say("there is no data in that range; the summaries span %s", span);
    } else if (!reader_skipped(reader)->len) {
        error_say("there are no summaries in %s",
                  arguments->words[0] ? arguments->words[0] : arguments->store.directory);
    }
}

static void dump_note_skipped(const struct reader *reader, struct view *view)
{
    const GArray *skipped = reader_skipped(reader);

    for (guint i = 0; i < skipped->len; i++) {
        const struct skipped_file *file = &g_array_index(skipped, struct skipped_file, i);

        error_say("skipped %s: %s", file->path, file->reason);
        g_ptr_array_add(view->skipped, g_strdup(file->path));
    }
}

static void dump_note_profiles(const struct arguments *arguments, const struct view *view)
{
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
    if (view->windows && !view->profiles->len && arguments->event) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        GHashTableIter each;
        void *name;

        for (g_hash_table_iter_init(&each, view->names);
             g_hash_table_iter_next(&each, &name, NULL);)
            g_ptr_array_add(names, name);
        g_autofree char *advice = spelling_advice(arguments->event, names, NULL);
        error_say("no profile is named '%s' here; %s", arguments->event, advice);
    }
}

static bool dump_print(const struct format *format, struct report *report, struct output *output,
                       GError **error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = output ? open_memstream(&text, &size) : stdout;

    output_attach(report, stream);
    format->print(report);
    if (fflush(stream) || ferror(stream))
        return fail(error, "cannot write the result: %s", g_strerror(errno));
    if (!output)
        return true;
    fclose(stream);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    return output_write(output, bytes, error);
}

static int dump_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    struct report report;

    g_autoptr(reader_t) reader =
        dump_plan(arguments, &report, &error) ? dump_open(arguments, &error) : NULL;
    g_autoptr(output_t) output =
        reader && arguments->output ? output_open(arguments->output, &error) : NULL;
    if (error)
        return error_report(error);

    const struct grouping detail = format_detail(arguments->format, &report.by);
    g_autoptr(view_t) view = view_new(&detail, &arguments->selection, arguments->event);
    dump_fill(arguments, reader, view);
    dump_note_skipped(reader, view);
    dump_note_profiles(arguments, view);
    report.view = view;
    if (!dump_print(arguments->format, &report, output, &error))
        return error_report(error);
    return view->skipped->len ? STATUS_SKIPPED : STATUS_DONE;
}

static const struct option_group dump_options = {
    "Options",
    (const struct option_spec[]){
        {"dir", 0, "DIR", option_text, SLOT(store.directory),
         .help = "The store to read if no path is given (default $AGGPROF_DIR, else " DEFAULT_STORE
                 ")"},
        {0},
    },
};

const struct command dump_command = {
    .name = "dump",
    .summary = "Merge and print summaries",
    .usage = "[OPTION...] [PATH...]",
    .details = "Merge summaries and print them. A path is a file or a directory tree. With no path "
               "and no range, it shows the store's newest hour. It needs no privileges, and none "
               "of the profiled binaries.",
    .examples = "  aggprof dump --since 'yesterday 22:00' --until 06:00 --by process\n"
                "  aggprof dump --process 'redis*' --by stack --top 5\n"
                "  aggprof dump -e lock --by lock,caller,owner --sort max\n"
                "  aggprof dump profile.aggprof --sort inclusive\n"
                "  aggprof dump --since 10m -f folded | flamegraph.pl > cpu.svg\n",
    .groups = {&query_options, &dump_options},
    .takes = TAKES_PATHS,
    .run = dump_run,
};
