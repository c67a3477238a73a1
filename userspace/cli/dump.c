#include "base/error.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "cli/store_options.h"
#include "report/formats.h"

static int dump_run(void *options, const struct invocation *invocation)
{
    struct query_options *query = options;
    g_autoptr(GError) error = NULL;
    g_autoptr(output_t) output = NULL;
    struct report report = {0};
    struct span range;

    if (!query_plan(query, invocation, &report, &error))
        return error_report(error);
    report.sums_up_idle =
        query->format == &text_format && !report.by.length && selection_is_empty(&query->selection);
    g_autoptr(reader_t) reader = query_begin(query, invocation, &output, &range, &error);
    g_autoptr(view_t) view =
        reader ? query_view(query, &report, reader, range, NULL, &error) : NULL;

    report.view = view;
    if (!view || !query_print(query->format, &report, output, &error))
        return error_report(error);
    return view->skipped->len ? STATUS_SKIPPED : STATUS_DONE;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Merge and print summaries",
    .usage = "[OPTION...] [PATH...]",
    .examples = "  aggprof dump --since 'yesterday 22:00' --until 'today 6am' --by process\n"
                "  aggprof dump --process 'redis*' --by stack --top 5\n"
                "  aggprof dump -e lock --by lock,caller,owner --sort max\n"
                "  aggprof dump profile.aggprof --sort inclusive\n"
                "  aggprof dump --since 1d --by time --step 30m\n"
                "  aggprof dump --since 1d -o day.html\n",
    .size = sizeof(struct query_options),
    .groups = {{&selection_group, 0},
               {&query_group, 0},
               {&directory_group, offsetof(struct query_options, directory)}},
    .ignores = query_options_ignore,
    .takes = TAKES_PATHS,
    .config = CONFIG_ALWAYS,
    .run = dump_run,
};
