#include "base/error.h"
#include "base/spelling.h"
#include "cli/options.h"
#include "cli/query.h"
#include "report/changes.h"

static bool span_is_given(struct span span)
{
    return span.start != UNSET || span.end != UNSET;
}

static bool diff_plan(struct arguments *arguments, struct report *report, GError **error)
{
    if (g_strv_length(arguments->words) > VERSIONS)
        return fail_usage(error, "diff takes two paths, or one with two ranges; put each side's "
                                 "files in a directory");
    if (!query_plan(arguments, report, error) ||
        !query_check_range(arguments->base_range, "--base-since and --base-until", error))
        return false;
    if (!arguments->format->print_changes)
        return fail_usage(error,
                          "the %s format holds no changes; dump each side, and give them to "
                          "pprof -diff_base",
                          arguments->format->name);
    if (report->order != ORDER_TOTAL && report->order != ORDER_INCLUSIVE)
        return fail_usage(error, "diff compares totals; sort by total or inclusive");
    return true;
}

/* In one path, whatever is left open makes two equally long ranges, the base just before. */
static void ranges_complete(const struct arguments *arguments, struct reader *reader,
                            struct span *ranges)
{
    struct span *base = &ranges[BASE], *next = &ranges[NEW];
    struct span hour = {arguments->now - HOUR, arguments->now};

    query_newest_hour(arguments, reader, &hour);
    if (next->end == UNSET)
        next->end = next->start < hour.end ? hour.end : MAX(arguments->now, next->start);
    if (next->start == UNSET)
        next->start = next->end - HOUR;
    const int64_t length = next->end - next->start;

    if (base->end == UNSET)
        base->end = base->start == UNSET ? next->start : base->start + length;
    if (base->start == UNSET)
        base->start = base->end - length;
}

static void diff_note(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->unpaired->len; i++)
        if (comparison->originals[BASE]->windows && comparison->originals[NEW]->windows)
            error_say("only one side has the profile %s with that filter, so it is not compared",
                      (const char *)comparison->unpaired->pdata[i]);
}

/* A gate that has compared nothing must not pass. */
static int diff_judge(const struct arguments *arguments, const struct report *report)
{
    if (arguments->fail_above < 0)
        return STATUS_DONE;
    if (!report->comparison->pairs->len) {
        error_say(
            "cannot tell whether there is a regression: the two sides have no profile in common");
        return STATUS_FAILED;
    }
    g_autofree char *regression = changes_regression(report, arguments->fail_above);

    if (regression)
        error_say("%s", regression);
    return regression ? STATUS_REGRESSION : STATUS_DONE;
}

static int diff_compare(struct arguments *arguments, struct report *report, struct view *base,
                        struct view *next, struct output *output)
{
    const bool commands = base->commands && next->commands && base->windows &&
                          arguments->words[0] && arguments->words[1];
    g_autoptr(GError) error = NULL;
    g_autoptr(comparison_t) comparison =
        comparison_new(base, next,
                       arguments->normalization >= 0 ? arguments->normalization
                       : commands                    ? NORMALIZE_NONE
                                                     : NORMALIZE_TIME);

    g_ptr_array_extend(comparison->view->skipped, base->skipped, (GCopyFunc)(void *)g_strdup, NULL);
    g_ptr_array_extend(comparison->view->skipped, next->skipped, (GCopyFunc)(void *)g_strdup, NULL);
    diff_note(comparison);
    report->comparison = comparison;
    report->view = comparison->view;
    if (!query_print(arguments->format, report, output, &error))
        return error_report(error);
    const int status = diff_judge(arguments, report);

    return !status && comparison->view->skipped->len ? STATUS_SKIPPED : status;
}

static int diff_run(struct arguments *arguments)
{
    char **words = arguments->words;
    const bool two = words[0] && words[1];
    struct span ranges[VERSIONS] = {arguments->base_range, arguments->range};
    struct report report = {.of_changes = true};
    g_autoptr(GError) error = NULL;
    g_autoptr(reader_t) first = diff_plan(arguments, &report, &error)
                                    ? query_open(arguments, (char *[]){words[0], NULL}, &error)
                                    : NULL;
    g_autoptr(reader_t) second = first && two ? query_open(arguments, words + 1, &error) : NULL;
    g_autoptr(output_t) output =
        !error && arguments->output ? output_open(arguments->output, &error) : NULL;

    if (error)
        return error_report(error);
    if (!two)
        ranges_complete(arguments, first, ranges);
    else if (!span_is_given(ranges[BASE]))
        ranges[BASE] = ranges[NEW];
    g_autoptr(view_t) base = query_view(arguments, &report, first, ranges[BASE]);
    g_autoptr(view_t) next = query_view(arguments, &report, two ? second : first, ranges[NEW]);

    return diff_compare(arguments, &report, base, next, output);
}

static OPTION_SETTER(normalization_set)
{
    arguments->normalization = SPELLING_FIND(text, "normalization", normalization_names, error);
    return arguments->normalization >= 0;
}

static OPTION_SETTER(threshold_set)
{
    char *end;
    const double percent = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));

    arguments->fail_above = percent / 100;
    if (end == text || !(percent >= 0 && percent < 1e9) || (*unit && !g_str_equal(unit, "%")))
        return fail_usage(error, "'%s' is not a percentage; write one such as 5%%", text);
    if (!*unit && percent > 0 && percent < 1)
        return fail_usage(error, "'%s' could be a fraction or a percentage; write %g%% or %g%%",
                          text, 100 * percent, percent);
    return true;
}

static const struct option_group diff_options = {
    "Options",
    (const struct option_spec[]){
        {"base-since", 0, "TIME", option_time, SLOT(base_range.start),
         .help =
             "Start of the range to compare with (default: as long as the other, just before it)"},
        {"base-until", 0, "TIME", option_time, SLOT(base_range.end), .help = "End of that range"},
        {"normalize", 0, "HOW", normalization_set,
         .help = "Compare per second covered (time), as shares (share), or as they are (none). "
                 "The default is none for two recordings of a command, else time"},
        {"fail-above", 0, "PERCENT", threshold_set,
         .help = "Exit with 4 if the total or a row has grown significantly, by more than this "
                 "share of the base's total"},
        {0},
    },
};

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two files or ranges",
    .usage = "[OPTION...] [BASE NEW | PATH]",
    .details = "Compare two paths, or two ranges of one path or of the store. With no range, the "
               "newest hour is compared with the one before. A change is significant if sampling "
               "noise cannot explain it, given how many rows are compared.",
    .examples = "  aggprof diff --since 14:00 --until 15:00\n"
                "  aggprof diff --since 1h --base-since 25h --unit nginx -o change.html\n"
                "  aggprof diff -e cpu --fail-above 5% main.aggprof branch.aggprof\n",
    .groups = {&diff_options, &query_options},
    .takes = TAKES_PATHS,
    .config = CONFIG_ALWAYS,
    .run = diff_run,
};
