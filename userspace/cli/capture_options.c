/* The options of the commands that capture, and of those that use a pin or a store. */
#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "capture/pin.h"
#include "cli/options.h"
#include "events/event.h"

#define MOST_PIDS 1024

static OPTION_SETTER(event_add)
{
    return request_add_events(&arguments->request, text, error);
}

static OPTION_SETTER(filter_add)
{
    request_add_filter(&arguments->request, text);
    return true;
}

/* Takes what pidof and pgrep print, as well as commas. */
static OPTION_SETTER(pids_add)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    GArray *pids = arguments->request.pids;
    const guint before = pids->len;
    int64_t number;

    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!number_parse(*word, 1, INT32_MAX, &number, error))
            return false;
        const int32_t pid = (int32_t)number;
        g_array_append_val(pids, pid);
    }
    if (pids->len > MOST_PIDS)
        return fail_usage(error, "more than %d PIDs; name their parent, or use --cgroup",
                          MOST_PIDS);
    return pids->len > before || fail_usage(error, "the list is empty; give one or more PIDs");
}

static OPTION_SETTER(cgroup_add)
{
    g_ptr_array_add(arguments->request.cgroups, (void *)text);
    return true;
}

static OPTION_SETTER(ignore)
{
    return true;
}

const struct option_group capture_options = {
    "Capture options",
    (const struct option_spec[]){
        {"event", 'e', "LIST", event_add,
         .help = "Profiles to take, in perf's spelling: cpu and lock (the defaults), offcpu, "
                 "futex, page-faults/period=1/, "
                 "cycles:u, syscalls:sys_enter_write, mem:0x601040:w; repeatable"},
        {"filter", 0, "EXPR", filter_add,
         .help = "Count only what passes, for the -e before it: 'uid == postgres, cpu == 0 || cpu "
                 "== 1'"},
        {"freq", 'F', "HZ", option_number, SLOT(request.frequency), 1, HIGHEST_FREQUENCY,
         "Samples per second on each CPU, for events without a rate of their own (default 99 for "
         "record and top, else 49)"},
        {"pid", 'p', "LIST", pids_add, .help = "Only these processes and their descendants"},
        {"cgroup", 0, "PATH", cgroup_add,
         .help = "Only this cgroup and those below it; repeatable"},
        {NULL, 'a', NULL, option_flag, SLOT(whole_machine),
         .help = "The whole machine (the default without a command)"},
        {NULL, 'g', NULL, ignore, .help = "Accepted for perf's sake; stacks are always taken"},
        {"per-thread", 0, NULL, option_flag, SLOT(request.per_thread),
         .help = "Keep thread IDs apart"},
        {"per-lock", 0, NULL, option_flag, SLOT(request.per_lock),
         .help = "Keep the instances of a lock apart"},
        {"max-memory", 0, "SIZE", option_size, SLOT(request.max_memory), KIB, INT64_MAX,
         "Cap on all BPF maps (default 64M + 2M per CPU)"},
        {"max-rows", 0, "N", option_number, SLOT(request.max_rows), FEWEST_ROWS, MOST_ROWS,
         "Size of the row table, in place of the computed one"},
        {0},
    },
};

const struct option_group cache_options = {
    "Capture options",
    (const struct option_spec[]){
        {"cache", 0, "DIR", option_text, SLOT(cache),
         .help = "Index cache (default $AGGPROF_CACHE, else " DEFAULT_CACHE ")"},
        {0},
    },
};

const struct option_group store_options = {
    "Store options",
    (const struct option_spec[]){
        {"dir", 0, "DIR", option_text, SLOT(store.directory),
         .help = "The store (default $AGGPROF_DIR, else " DEFAULT_STORE ")"},
        {"max-size", 0, "SIZE", option_size, SLOT(store.max_size), KIB, INT64_MAX,
         "Delete the oldest summaries beyond this (default 1G)"},
        {"max-age", 0, "DURATION", option_duration, SLOT(store.max_age), SECOND, INT64_MAX,
         "Delete summaries older than this (default 30d)"},
        {0},
    },
};

const struct option_group metrics_options = {
    "Store options",
    (const struct option_spec[]){
        {"metrics", 0, "FILE", option_text, SLOT(metrics),
         .help = "Rewrite this file after each window, in Prometheus's text format"},
        {0},
    },
};

const struct option_group pin_options = {
    "Options",
    (const struct option_spec[]){
        {"pin", 0, "DIR", option_text, SLOT(pin),
         .help = "Where the capture is pinned (default " DEFAULT_PIN ")"},
        {0},
    },
};

const struct option_group interval_options = {
    "Options",
    (const struct option_spec[]){
        {"window", 0, "DURATION", option_duration, SLOT(request.window), 10 * MILLISECOND, DAY,
         "The expected time between collects, which sizes a new capture's tables (default 5m)"},
        {0},
    },
};

static OPTION_SETTER(format_set)
{
    static const char *const names[] = {"text", "json"};
    const int found = SPELLING_FIND(text, "format", names, error);

    arguments->format = found == 1 ? &json_format : &text_format;
    return found >= 0;
}

const struct option_group inspect_options = {
    "Options",
    (const struct option_spec[]){
        {"format", 'f', "NAME", format_set, .help = "text or json"},
        {"dir", 0, "DIR", option_text, SLOT(store.directory),
         .help = "The store (default $AGGPROF_DIR, else " DEFAULT_STORE ")"},
        {0},
    },
};
