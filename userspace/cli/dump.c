#include "base/error.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "cli/store_options.h"

static int dump_run(void *options, const struct invocation *invocation)
{
    struct query_options *query = options;
    g_autoptr(GError) error = NULL;
    g_autoptr(output_t) output = NULL;
    struct report report = {0};
    struct span range = query->range;

    if (!query_plan(query, invocation, &report, &error))
        return error_report(error);
    g_autoptr(reader_t) reader = query_open(query->directory, invocation->words, &error);

    if (!reader ||
        !query_confine(query->directory, invocation->words, query->output, &output, &error))
        return error_report(error);
    if (!invocation->words[0] && range.start == UNSET && range.end == UNSET)
        query_newest_hour(query->now, reader, &range);
    g_autoptr(view_t) view = query_view(query, &report, reader, range, NULL, &error);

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
    .groups = {{&query_group, 0}, {&directory_group, offsetof(struct query_options, directory)}},
    .ignores = query_options_ignore,
    .takes = TAKES_PATHS,
    .config = CONFIG_ALWAYS,
    .run = dump_run,
};
