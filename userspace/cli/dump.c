#include "base/error.h"
#include "cli/options.h"
#include "cli/query.h"

static int dump_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    struct report report = {0};
    struct span range = arguments->range;
    g_autoptr(reader_t) reader = query_plan(arguments, &report, &error)
                                     ? query_open(arguments, arguments->words, &error)
                                     : NULL;
    g_autoptr(output_t) output =
        reader && arguments->output ? output_open(arguments->output, &error) : NULL;

    if (error)
        return error_report(error);
    if (!arguments->words[0] && range.start == UNSET && range.end == UNSET)
        query_newest_hour(arguments, reader, &range);
    g_autoptr(view_t) view = query_view(arguments, &report, reader, range);

    report.view = view;
    if (!query_print(arguments->format, &report, output, &error))
        return error_report(error);
    return view->skipped->len ? STATUS_SKIPPED : STATUS_DONE;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Merge and print summaries",
    .usage = "[OPTION...] [PATH...]",
    .details = "Merge summaries and print them. A path is a file or a directory tree. With no path "
               "and no range, it shows the store's newest hour. It needs no privileges, and none "
               "of the profiled binaries.",
    .examples = "  aggprof dump --since 'yesterday 22:00' --until 'today 6am' --by process\n"
                "  aggprof dump --process 'redis*' --by stack --top 5\n"
                "  aggprof dump -e lock --by lock,caller,owner --sort max\n"
                "  aggprof dump profile.aggprof --sort inclusive\n"
                "  aggprof dump --since 1d --by time --step 30m\n"
                "  aggprof dump --since 1d -o day.html\n",
    .groups = {&query_options},
    .takes = TAKES_PATHS,
    .config = CONFIG_ALWAYS,
    .run = dump_run,
};
