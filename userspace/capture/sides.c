#include "capture/sides.h"
#include "base/error.h"
#include "base/times.h"
#include "capture/bpf_functions.h"
#include "capture/handle.h"
#include "capture/map_memory.h"
#include "capture/perf_events.h"
#include "capture/program.h"
#include "capture/wait_hooks.h"
#include "host/host.h"
#include "host/modules.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static struct instant instant_now(void)
{
    return (struct instant){time_now(CLOCK_REALTIME), time_now(CLOCK_MONOTONIC)};
}

static uint32_t side_active(const struct capture *capture)
{
    return capture->state->active & 1;
}

/* Returns the time that the programs have run. */
static uint64_t sides_read_stats(const struct capture *capture, struct event_stats *stats)
{
    g_autoptr(GPtrArray) programs = bpf_fds_names(capture->fds, "program_");
    uint64_t run_time = 0;

    perf_events_read_stats(capture, stats);
    wait_hooks_read_stats(capture, stats);
    for (guint i = 0; i < programs->len; i++)
        run_time += program_info(bpf_fds_get(capture->fds, programs->pdata[i])).run_time_ns;
    return run_time;
}

void sides_begin(struct capture *capture)
{
    struct side *first = &capture->state->sides[0];

    capture->state->capture = (uint64_t)g_random_int() << 32 | g_random_int();
    first->run_time_before = sides_read_stats(capture, first->before);
    first->newest_module = modules_newest();
    first->start = instant_now();
}

bool sides_have_retired(const struct capture *capture)
{
    return capture->state->sides[!side_active(capture)].phase != SIDE_CLEAN;
}

int64_t sides_window_start(const struct capture *capture)
{
    return capture->state->sides[side_active(capture)].start.wall;
}

bool sides_are_filling(const struct capture *capture)
{
    return __atomic_load_n(&capture->state->sides[side_active(capture)].use.filling,
                           __ATOMIC_RELAXED);
}

bool sides_await_programs(const struct capture *capture, GError **error)
{
    const uint32_t zero = 0;
    const int inner = MAP(capture, sync_inner);

    return !bpf_map_update_elem(MAP(capture, sync_outer), &zero, &inner, BPF_ANY) ||
           fail(error, "cannot end the window: %s", g_strerror(errno));
}

/* The second half of a swap. Each step can be repeated, in case a process was killed among them. */
static bool sides_complete_swap(struct capture *capture, GError **error)
{
    const uint32_t from = side_active(capture);
    struct side *old = &capture->state->sides[from];
    bool raced = false;

    capture->state->sides[!from].start = old->end;
    /* Pairs with side_active in the programs. */
    __atomic_store_n(&capture->state->counted_side, !from, __ATOMIC_SEQ_CST);
    if (!sides_await_programs(capture, error))
        return false;
    if (!wait_hooks_sweep(capture, from, &raced, error))
        return false;
    if (raced && !sides_await_programs(capture, error))
        return false;
    old->phase = SIDE_RETIRED;
    __atomic_store_n(&capture->state->active, !from, __ATOMIC_SEQ_CST);
    return true;
}

bool sides_swap(struct capture *capture, GError **error)
{
    const uint32_t from = side_active(capture);
    struct side *old = &capture->state->sides[from], *next = &capture->state->sides[!from];

    next->run_time_before = old->run_time_after = sides_read_stats(capture, old->after);
    memcpy(next->before, old->after, sizeof(next->before));
    next->sequence = old->sequence + 1;
    next->newest_module = modules_newest();
    const struct instant end = instant_now();

    old->end.wall = end.wall;
    /* Pairs with side_end. From here waits go to the next side, and the swap must be completed. */
    __atomic_store_n(&old->end.monotonic, end.monotonic, __ATOMIC_SEQ_CST);
    return sides_complete_swap(capture, error);
}

bool sides_recover(struct capture *capture, GError **error)
{
    if (capture->state->sides[side_active(capture)].end.monotonic)
        return sides_complete_swap(capture, error);
    if (capture->state->sides[!side_active(capture)].phase != SIDE_WRITTEN)
        return true;
    g_autoptr(snapshot_t) written = sides_snapshot(capture, false, error);

    if (written)
        sides_clean(capture, written);
    return written;
}

static size_t rows_bytes(const struct layout *layout)
{
    return ((size_t)layout->rows + layout->reserved) * sizeof(struct row);
}

static size_t labels_bytes(const struct layout *layout)
{
    return ((size_t)layout->labels + layout->reserved) * sizeof(struct labels_slot);
}

static size_t slots_bytes(const struct layout *layout)
{
    return layout->slots * sizeof(struct blob);
}

static size_t words_bytes(const struct layout *layout)
{
    return layout->words * sizeof(uint64_t);
}

static size_t counters_bytes(const struct layout *layout)
{
    return (size_t)layout->cpus * layout->profiles * sizeof(struct counters);
}

static void *side_map(int map, uint32_t side, size_t bytes)
{
    return map_memory_open(map, side * bytes, bytes, PROT_READ | PROT_WRITE);
}

static struct snapshot_profile profile_of(const struct event *event)
{
    const bool waits = event->kind == EVENT_WAITS;

    return (struct snapshot_profile){.name = event->name,
                                     .event = event->spelling,
                                     .filter = event->filter_text,
                                     .period = event_period(event),
                                     .measures_time = waits || event->kind == EVENT_TIMER,
                                     .from_tracepoint = waits || event->kind == EVENT_TRACEPOINT,
                                     .has_waits = waits,
                                     .waits = event->waits};
}

struct snapshot *sides_snapshot(const struct capture *capture, bool active, GError **error)
{
    const struct layout *layout = &capture->about.settings.layout;
    const uint32_t side = side_active(capture) ^ !active;
    g_autoptr(snapshot_t) snapshot = g_new0(struct snapshot, 1);

    host_boot_id(snapshot->boot);
    snapshot->capture = capture->state->capture;
    snapshot->side = capture->state->sides[side];
    snapshot->command = capture->command;
    snapshot->scope = capture->about.scope;
    for (guint i = 0; !active && i < capture->about.events->len; i++)
        snapshot->profiles[i] = profile_of(capture->about.events->pdata[i]);
    snapshot->layout = *layout;
    snapshot->key = capture->about.settings.key;
    snapshot->rows = side_map(MAP(capture, rows), side, rows_bytes(layout));
    snapshot->labels = side_map(MAP(capture, label_slots), side, labels_bytes(layout));
    snapshot->slots = side_map(MAP(capture, blob_slots), side, slots_bytes(layout));
    snapshot->words = side_map(MAP(capture, blob_words), side, words_bytes(layout));
    snapshot->counters = side_map(MAP(capture, counters), side, counters_bytes(layout));
    if (!active)
        snapshot->bpf_functions = bpf_functions_list(PROGRAM(capture, programs), &snapshot->side);
    if (snapshot->rows && snapshot->labels && snapshot->slots && snapshot->words &&
        snapshot->counters)
        return g_steal_pointer(&snapshot);
    (void)fail(error, "cannot map a window's tables: %s; lower --max-memory", g_strerror(errno));
    return NULL;
}

void sides_close_snapshot(struct snapshot *snapshot)
{
    map_memory_close(snapshot->rows, rows_bytes(&snapshot->layout));
    map_memory_close(snapshot->labels, labels_bytes(&snapshot->layout));
    map_memory_close(snapshot->slots, slots_bytes(&snapshot->layout));
    map_memory_close(snapshot->words, words_bytes(&snapshot->layout));
    map_memory_close(snapshot->counters, counters_bytes(&snapshot->layout));
    g_clear_pointer(&snapshot->bpf_functions, g_array_unref);
    g_free(snapshot);
}

void sides_clean(struct capture *capture, struct snapshot *retired)
{
    struct side *side = &capture->state->sides[!side_active(capture)];

    __atomic_store_n(&side->phase, SIDE_WRITTEN, __ATOMIC_SEQ_CST);
    memset(retired->rows, 0, rows_bytes(&retired->layout));
    memset(retired->labels, 0, labels_bytes(&retired->layout));
    memset(retired->slots, 0, slots_bytes(&retired->layout));
    memset(retired->counters, 0, counters_bytes(&retired->layout));
    side->use = (struct side_use){0};
    side->end = (struct instant){0};
    __atomic_store_n(&side->phase, SIDE_CLEAN, __ATOMIC_SEQ_CST);
}
