#include "cli/query_options.h"

#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "report/formats.h"
#include "store/filename.h"

#define SLOT(field) .slot = offsetof(struct query_options, field)

OPTION_SETTER(query_options_time)
{
    const struct query_options *query = values;

    return time_parse(text, query->now, G_STRUCT_MEMBER_P(values, option->slot), error);
}

static OPTION_SETTER(selector_add)
{
    struct query_options *query = values;

    return selection_add(&query->selection, option->slot, text, error);
}

static OPTION_SETTER(by_add)
{
    struct query_options *query = values;

    return grouping_parse(&query->by, text, error);
}

static OPTION_SETTER(order_set)
{
    struct query_options *query = values;

    query->order = order_find(text, error);
    return query->order >= 0;
}

static OPTION_SETTER(format_set)
{
    struct query_options *query = values;

    query->format = format_find(text, error);
    return query->format;
}

static OPTION_SETTER(directory_add)
{
    struct query_options *query = values;

    g_ptr_array_add(query->debug_directories, (void *)text);
    return g_file_test(text, G_FILE_TEST_EXISTS) ||
           fail_usage(error, "there is no %s; name a directory of debug files", text);
}

static void query_options_init(void *values)
{
    *(struct query_options *)values =
        (struct query_options){.now = time_now(CLOCK_REALTIME),
                               .range = {UNSET, UNSET},
                               .order = -1,
                               .debug_directories = g_ptr_array_new()};
}

static void query_options_clear(void *values)
{
    struct query_options *query = values;

    selection_clear(&query->selection);
    g_ptr_array_unref(query->debug_directories);
}

const struct option_group query_group = {
    "Query",
    (const struct option_spec[]){
        {"since", 0, "TIME", query_options_time, SLOT(range.start)},
        {"until", 0, "TIME", query_options_time, SLOT(range.end)},
        {"event", 'e', "NAME", option_text, SLOT(event)},
        {"pid", 0, "N", selector_add, .slot = SELECT_PID},
        {"tid", 0, "N", selector_add, .slot = SELECT_TID},
        {"process", 0, "GLOB", selector_add, .slot = SELECT_PROCESS},
        {"thread", 0, "GLOB", selector_add, .slot = SELECT_THREAD},
        {"cgroup", 0, "GLOB", selector_add, .slot = SELECT_CGROUP},
        {"unit", 0, "GLOB", selector_add, .slot = SELECT_UNIT},
        {"pod", 0, "GLOB", selector_add, .slot = SELECT_POD},
        {"container", 0, "GLOB", selector_add, .slot = SELECT_CONTAINER},
        {"host", 0, "GLOB", selector_add, .slot = SELECT_HOST},
        {"lock", 0, "GLOB", selector_add, .slot = SELECT_LOCK},
        {"state", 0, "NAME", selector_add, .slot = SELECT_STATE},
        {"context", 0, "NAME", selector_add, .slot = SELECT_CONTEXT},
        {"grep", 0, "REGEX", selector_add, .slot = SELECT_GREP},
        {"by", 0, "KEYS", .set = by_add},
        {"step", 0, "DURATION", option_duration, SLOT(step), MILLISECOND, 366 * DAY},
        {"sort", 0, "ORDER", .set = order_set},
        {"top", 'n', "N", option_number, SLOT(top), 1, INT32_MAX},
        {"native", 0, NULL, option_flag, SLOT(native)},
        {"lines", 0, NULL, option_flag, SLOT(lines)},
        {"debug-dir", 0, "DIR", .set = directory_add},
        {"format", 'f', "NAME", .set = format_set},
        {"output", 'o', "FILE", option_text, SLOT(output)},
        {0},
    },
    query_options_init,
    query_options_clear,
};

bool query_options_ignore(const char *key, const char *value)
{
    if (g_str_equal(key, "state"))
        return !selection_state_find(value, NULL);
    if (g_str_equal(key, "output"))
        return g_str_has_suffix(value, SUMMARY_ENDING);
    return g_strv_contains((const char *[]){"event", "pid", "cgroup", NULL}, key);
}
