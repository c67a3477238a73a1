/* The options that choose, group and print rows. */
#include "base/error.h"
#include "base/times.h"
#include "cli/options.h"

OPTION_SETTER(option_time)
{
    return time_parse(text, arguments->now, G_STRUCT_MEMBER_P(arguments, option->slot), error);
}

static OPTION_SETTER(selector_add)
{
    return selection_add(&arguments->selection, option->slot, text, error);
}

static OPTION_SETTER(by_add)
{
    return grouping_parse(&arguments->by, text, error);
}

static OPTION_SETTER(order_set)
{
    arguments->order = order_find(text, error);
    return arguments->order >= 0;
}

static OPTION_SETTER(format_set)
{
    arguments->format = format_find(text, error);
    return arguments->format;
}

static OPTION_SETTER(directory_add)
{
    g_ptr_array_add(arguments->debug_directories, (void *)text);
    return g_file_test(text, G_FILE_TEST_EXISTS) ||
           fail_usage(error, "there is no %s; name a directory of debug files", text);
}

const struct option_group query_options = {
    "Query options",
    (const struct option_spec[]){
        {"since", 0, "TIME", option_time, SLOT(range.start),
         .help = "Start of the range: 10m, '2h ago', 14:30, 'yesterday 14:00', '2026-03-01 14:30'"},
        {"until", 0, "TIME", option_time, SLOT(range.end), .help = "End of the range"},
        {"event", 'e', "NAME", option_text, SLOT(event), .help = "Only this profile"},
        {"pid", 0, "N", selector_add, SELECT_PID, .help = "Only rows of this process"},
        {"tid", 0, "N", selector_add, SELECT_TID,
         .help = "Only rows of this thread (if captured with --per-thread)"},
        {"process", 0, "GLOB", selector_add, SELECT_PROCESS,
         .help = "Only rows with this process name"},
        {"thread", 0, "GLOB", selector_add, SELECT_THREAD,
         .help = "Only rows with this thread name"},
        {"cgroup", 0, "GLOB", selector_add, SELECT_CGROUP,
         .help = "Only rows in this cgroup or below it"},
        {"unit", 0, "GLOB", selector_add, SELECT_UNIT, .help = "Only rows in this systemd unit"},
        {"pod", 0, "GLOB", selector_add, SELECT_POD,
         .help = "Only rows in the pod whose UID starts so"},
        {"container", 0, "GLOB", selector_add, SELECT_CONTAINER,
         .help = "Only rows in the container whose ID starts so"},
        {"host", 0, "GLOB", selector_add, SELECT_HOST, .help = "Only windows from this host"},
        {"lock", 0, "GLOB", selector_add, SELECT_LOCK, .help = "Only waits for this lock"},
        {"state", 0, "NAME", selector_add, SELECT_STATE,
         .help = "Only waits in this state: sleep, disk or runqueue"},
        {"context", 0, "NAME", selector_add, SELECT_CONTEXT,
         .help = "Only rows whose leaf ran there: user, kernel, hypervisor, guest, guest-kernel, "
                 "guest-user or unknown"},
        {"grep", 0, "REGEX", selector_add, SELECT_GREP,
         .help = "Only rows with a matching function anywhere in their stack"},
        {"by", 0, "KEYS", by_add,
         .help = "Group by any of function, file, context, stack, truncated, process, pid, thread, "
                 "tid, cgroup, unit, pod, container, host, time; for waits also lock_type, lock, "
                 "instance, caller, owner, state; with --lines also source, line"},
        {"step", 0, "DURATION", option_duration, SLOT(step), MILLISECOND, 366 * DAY,
         "Group by time, in steps of this length"},
        {"sort", 0, "ORDER", order_set,
         .help = "total (the default), count, max, avg or inclusive"},
        {"top", 'n', "N", option_number, SLOT(top), 1, INT32_MAX,
         "Rows per profile (default 20 in text, else all)"},
        {"lines", 0, NULL, option_flag, SLOT(lines),
         .help = "Add source lines and inlined frames, from debug files or debuginfod"},
        {"debug-dir", 0, "DIR", directory_add,
         .help = "Look here for debug files, and in them for missing names; repeatable"},
        {"dir", 0, "DIR", option_text, SLOT(store.directory),
         .help = "The store to read if no path is given (default $AGGPROF_DIR, else " DEFAULT_STORE
                 ")"},
        {"format", 'f', "NAME", format_set, .help = "text, json, csv, folded, pprof or html"},
        {"output", 'o', "FILE", option_text, SLOT(output),
         .help = "Write to this file; without -f, its ending decides"},
        {0},
    },
};
