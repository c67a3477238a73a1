#include "capture/sizes.h"
#include "base/error.h"
#include "base/units.h"
#include "capture/skeleton.h"
#include "host/machine.h"
#include "stack.h"

/* A loop is woken to cut early, so beyond these two it need not have room for a whole window. */
#define SAMPLES_PER_CPU 8192
#define SECONDS_AT_LEAST 4

/* New rows per second and CPU, for an event that comes as often as the workload makes it. */
#define ASSUMED_RATE 500
#define ASSUMED_LOCK_RATE 10 /* and for any waits under a budget */
#define ASSUMED_MEMORY_RATE 20

/* A table of processes or threads has room for those that the host has at the start, and more. */
#define ENTRIES_PER_THREAD 3
#define SHARE_FOR_TASKS 10

/* Unwind tables get whatever is left, which is at least one part in this many if that can be. */
#define SHARE_FOR_UNWINDING 3

/* The calls of a large Java service fill the most. They take about a hundredth of the cap. */
#define LEAST_HINTS 1024
#define MOST_HINTS 32768
#define CAP_BYTES_PER_HINT 2048

#define ROWS_PER_LABELS 4
#define WORDS_PER_STACK 24
#define WORDS_PER_PATH 16
#define WORDS_PER_FUNCTION 14

struct sizes {
    uint64_t rows, labels, stack_words, paths, functions;
};

static const struct sizes usual_least = {1024, 4096, 64 * KIB, 4096, 8192};
static const struct sizes very_least = {64, 64, 4 * STACK_WORDS, 128, 128};

uint64_t sizes_bytes(const struct layout *layout)
{
    return SIDES * (((uint64_t)layout->rows + layout->reserved) * sizeof(struct row) +
                    ((uint64_t)layout->labels + layout->reserved) * sizeof(struct labels_slot) +
                    (uint64_t)layout->slots * sizeof(struct blob) +
                    (uint64_t)layout->words * sizeof(uint64_t) +
                    (uint64_t)layout->cpus * layout->profiles * sizeof(struct counters));
}

static void layout_fill(struct layout *layout, const struct sizes *sizes)
{
    layout->rows = sizes->rows;
    layout->labels = MIN(sizes->labels, sizes->rows);
    layout->reserved = 256 + sizes->rows / 8;
    layout->blobs[BLOBS_STACKS] = (struct blob_layout){0, sizes->rows, 0, sizes->stack_words};
    layout->blobs[BLOBS_PATHS] = (struct blob_layout){sizes->rows, sizes->paths, sizes->stack_words,
                                                      sizes->paths * WORDS_PER_PATH};
    layout->slots = sizes->rows + sizes->paths;
    layout->words = sizes->stack_words + sizes->paths * WORDS_PER_PATH;
    layout->blobs[BLOBS_FUNCTIONS] = (struct blob_layout){
        layout->slots, sizes->functions, layout->words, sizes->functions * WORDS_PER_FUNCTION};
    layout->slots += sizes->functions;
    layout->words += sizes->functions * WORDS_PER_FUNCTION;
}

static uint64_t event_rate(const struct request *request, const struct event *event)
{
    if (event->kind == EVENT_WAITS && (event->waits == WAIT_LOCK || request->budget > 0))
        return ASSUMED_LOCK_RATE;
    if (event->kind == EVENT_MEMORY || event->kind == EVENT_USAGE)
        return event->kind == EVENT_MEMORY ? ASSUMED_MEMORY_RATE : 0;
    if (event->attr.freq)
        return event->attr.sample_freq;
    return event->kind == EVENT_TIMER ? SECOND / event->attr.sample_period + 1 : ASSUMED_RATE;
}

/* Enough for every sample to be different, with the table two thirds full. */
static uint64_t rows_wanted(const struct request *request, uint32_t cpus)
{
    uint64_t rate = 0;

    for (guint i = 0; i < request->events->len; i++)
        rate += event_rate(request, request->events->pdata[i]);
    const uint64_t per_window = rate * (uint64_t)(request->window / SECOND + 1);
    const uint64_t samples = request->unattended
                                 ? per_window
                                 : MIN(per_window, MAX(SAMPLES_PER_CPU, rate * SECONDS_AT_LEAST));
    return CLAMP(samples * cpus * 3 / 2, usual_least.rows, MOST_ROWS);
}

/* Many rows share their labels, unless the request may give each its own. */
static uint64_t labels_wanted(const struct request *request, uint64_t rows)
{
    if (request->max_rows || request->per_thread || request->per_lock ||
        (request->unattended && !request->share_young))
        return rows;
    return MIN(rows, MAX(usual_least.labels, rows / ROWS_PER_LABELS));
}

static bool shrink(uint64_t *size, uint64_t least)
{
    if (*size <= least)
        return false;
    *size = MAX(least, *size * 15 / 16);
    return true;
}

uint32_t sizes_hints(const struct request *request, uint32_t online_cpus)
{
    const uint64_t fitting = request_memory(request, online_cpus) / CAP_BYTES_PER_HINT;

    return UINT64_C(1) << (g_bit_storage(CLAMP(fitting, LEAST_HINTS, MOST_HINTS)) - 1);
}

void sizes_set_for_tasks(const struct skeleton *skeleton, struct bpf_map *map, uint64_t usual)
{
    const uint32_t cpus = skeleton->settings.online_cpus;
    const uint64_t cap = request_memory(skeleton->request, cpus);
    /* It grows with whatever --max-memory adds to the default, so raising that helps. */
    const uint64_t raised = usual * MAX(cap / request_memory(&(struct request){0}, cpus), 1);
    const uint64_t fitting = cap / SHARE_FOR_TASKS / (bpf_map__value_size(map) + HASH_ENTRY_BYTES);

    bpf_map__set_max_entries(
        map,
        CLAMP(MIN(MAX(raised, ENTRIES_PER_THREAD * machine_threads()), fitting), 1, PID_LIMIT));
}

bool sizes_choose(const struct request *request, uint32_t online_cpus, uint64_t other_bytes,
                  struct layout *layout, GError **error)
{
    const uint64_t cap = request_memory(request, online_cpus);
    struct sizes sizes = {.paths = usual_least.paths + 64 * (uint64_t)online_cpus,
                          .functions = usual_least.functions + 512 * (uint64_t)online_cpus};

    sizes.rows =
        request->max_rows ? (uint64_t)request->max_rows : rows_wanted(request, online_cpus);
    sizes.labels = labels_wanted(request, sizes.rows);
    sizes.stack_words = MAX(usual_least.stack_words, sizes.rows * WORDS_PER_STACK);
    for (bool shrunk = true; shrunk;) {
        layout_fill(layout, &sizes);
        if (sizes_bytes(layout) + other_bytes <= cap - cap / SHARE_FOR_UNWINDING)
            return true;
        shrunk = !request->max_rows && shrink(&sizes.rows, very_least.rows);
        shrunk |= shrink(&sizes.labels, very_least.labels);
        shrunk |= shrink(&sizes.stack_words, very_least.stack_words);
        if (sizes.functions > sizes.rows || !shrunk)
            shrunk |= shrink(&sizes.functions, very_least.functions);
        if (sizes.paths > sizes.rows || !shrunk)
            shrunk |= shrink(&sizes.paths, very_least.paths);
    }
    if (sizes_bytes(layout) + other_bytes <= cap)
        return true;
    g_autofree char *allowed = size_text(cap);
    g_autofree char *needed = size_text(sizes_bytes(layout) + other_bytes);
    return fail_usage(error,
                      "the maps do not fit in %s: they need at least %s; raise --max-memory%s",
                      allowed, needed, request->max_rows ? " or lower --max-rows" : "");
}
