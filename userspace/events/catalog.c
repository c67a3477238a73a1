#include "events/catalog.h"
#include "base/error.h"
#include "base/spelling.h"
#include "events/pmu.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) EVENT_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

struct named_event {
    const char *name, *alias;
    enum event_kind kind;
    uint32_t type;
    uint64_t config;
};

static const struct named_event named_events[] = {
    {"cpu", NULL, EVENT_TIMER, SOFTWARE(CPU_CLOCK)},
    {"lock", NULL, EVENT_WAITS, 0, WAIT_LOCK},
    {"offcpu", NULL, EVENT_WAITS, 0, WAIT_OFFCPU},
    {"futex", NULL, EVENT_WAITS, 0, WAIT_FUTEX},
    {"memory", NULL, EVENT_MEMORY, 0, 0},
    {"usage", NULL, EVENT_USAGE, 0, 0},
    {"cpu-clock", NULL, EVENT_TIMER, SOFTWARE(CPU_CLOCK)},
    {"task-clock", NULL, EVENT_TIMER, SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", EVENT_SOFTWARE, SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", NULL, EVENT_SOFTWARE, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, EVENT_SOFTWARE, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", NULL, EVENT_SOFTWARE, SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", NULL, EVENT_SOFTWARE, SOFTWARE(EMULATION_FAULTS)},
    {"context-switches", "cs", EVENT_SOFTWARE, SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", EVENT_SOFTWARE, SOFTWARE(CPU_MIGRATIONS)},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
};

/* A cache event's name is one of the first, a dash, and one of the second. */
static const char *const caches[] = {
    [PERF_COUNT_HW_CACHE_L1D] = "L1-dcache", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
    [PERF_COUNT_HW_CACHE_LL] = "LLC",        [PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
    [PERF_COUNT_HW_CACHE_ITLB] = "iTLB",     [PERF_COUNT_HW_CACHE_BPU] = "branch",
    [PERF_COUNT_HW_CACHE_NODE] = "node",
};

static const char *const accesses[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
    [PERF_COUNT_HW_CACHE_OP_READ] = {"loads", "load-misses"},
    [PERF_COUNT_HW_CACHE_OP_WRITE] = {"stores", "store-misses"},
    [PERF_COUNT_HW_CACHE_OP_PREFETCH] = {"prefetches", "prefetch-misses"},
};

#define CACHE_EVENTS \
    (G_N_ELEMENTS(caches) * G_N_ELEMENTS(accesses) * PERF_COUNT_HW_CACHE_RESULT_MAX)
#define NAME_BYTES 32

/* The catalog's entries in turn. A cache event's name is put in `buffer`. */
static bool catalog_entry(size_t index, struct named_event *entry, char *buffer)
{
    if (index < G_N_ELEMENTS(named_events)) {
        *entry = named_events[index];
        return true;
    }
    index -= G_N_ELEMENTS(named_events);
    if (index >= CACHE_EVENTS)
        return false;
    const size_t result = index % PERF_COUNT_HW_CACHE_RESULT_MAX;
    const size_t access = index / PERF_COUNT_HW_CACHE_RESULT_MAX % G_N_ELEMENTS(accesses);
    const size_t cache = index / PERF_COUNT_HW_CACHE_RESULT_MAX / G_N_ELEMENTS(accesses);
    g_snprintf(buffer, NAME_BYTES, "%s-%s", caches[cache], accesses[access][result]);
    *entry = (struct named_event){buffer, NULL, EVENT_HARDWARE, PERF_TYPE_HW_CACHE,
                                  cache | access << 8 | result << 16};
    return true;
}

/* The entry's name is the one that was asked for, in the catalog's letter case. */
static bool catalog_find(const char *name, struct named_event *entry, char *buffer)
{
    uint64_t raw;

    for (size_t i = 0; catalog_entry(i, entry, buffer); i++) {
        if (entry->alias && !g_ascii_strcasecmp(name, entry->alias))
            entry->name = entry->alias;
        if (!g_ascii_strcasecmp(name, entry->name))
            return true;
    }
    if (!pmu_raw_parse(name, &raw))
        return false;
    *entry = (struct named_event){name, NULL, EVENT_HARDWARE, PERF_TYPE_RAW, raw};
    return true;
}

bool catalog_has(const char *name)
{
    struct named_event entry;
    char buffer[NAME_BYTES];

    return catalog_find(name, &entry, buffer);
}

GPtrArray *catalog_names(bool aliases)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    struct named_event entry;
    char buffer[NAME_BYTES];

    for (size_t i = 0; catalog_entry(i, &entry, buffer); i++) {
        g_ptr_array_add(names, g_strdup(entry.name));
        if (aliases && entry.alias)
            g_ptr_array_add(names, g_strdup(entry.alias));
    }
    return names;
}

bool catalog_resolve(struct event *event, const char *name, const char *pmus, GError **error)
{
    struct named_event entry;
    char buffer[NAME_BYTES];

    if (!catalog_find(name, &entry, buffer)) {
        g_autoptr(GPtrArray) names = catalog_names(true);
        g_autofree char *advice =
            spelling_advice(name, names, "aggprof check lists those of this host");

        return fail_usage(error, "unknown event '%s'; %s", name, advice);
    }
    event->name = g_strdup(entry.name);
    event->kind = entry.kind;
    if (entry.kind == EVENT_WAITS) {
        event->waits = entry.config;
        event->has_address = event->waits != WAIT_OFFCPU;
    }
    if (!event_is_perf(event))
        return true;
    event->has_address = entry.kind == EVENT_SOFTWARE && g_str_has_suffix(entry.name, "faults");
    event->sources[0].attr.type = entry.type;
    event->sources[0].attr.config = entry.config;
    event->source_count = 1;
    if (entry.kind == EVENT_HARDWARE)
        pmu_spread(event, pmus);
    return true;
}
