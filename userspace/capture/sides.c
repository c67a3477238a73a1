#include "capture/sides.h"
#include "base/error.h"
#include "base/times.h"
#include "capture/bpf_functions.h"
#include "capture/handle.h"
#include "capture/hooks/memory_hooks.h"
#include "capture/hooks/perf_events.h"
#include "capture/hooks/process_hooks.h"
#include "capture/hooks/usage_hooks.h"
#include "capture/hooks/wait_hooks.h"
#include "capture/program.h"
#include "capture/side_tables.h"
#include "host/host.h"
#include "host/modules.h"

#include <bpf/bpf.h>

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
    memory_hooks_read_stats(capture, stats);
    for (guint i = 0; i < programs->len; i++)
        run_time += program_info(bpf_fds_get(capture->fds, programs->pdata[i])).run_time_ns;
    return run_time;
}

bool sides_begin(struct capture *capture, GError **error)
{
    struct side *first = &capture->state->sides[0];

    capture->state->capture = (uint64_t)g_random_int() << 32 | g_random_int();
    first->run_time_before = sides_read_stats(capture, first->before);
    first->newest_module = modules_newest();
    if (!usage_hooks_read(capture, first->machine_before, error))
        return false;
    first->start = instant_now();
    return true;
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
    if (!memory_hooks_sweep(capture, from, &raced, error))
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

    if (!process_hooks_name_running(capture, error))
        return false;
    if (!wait_hooks_open_long_waits(capture, old->start.monotonic, error))
        return false;
    if (!usage_hooks_read(capture, old->machine_after, error))
        return false;
    memcpy(next->machine_before, old->machine_after, sizeof(next->machine_before));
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

    return written && sides_clean(capture, written, error);
}

/* From the benchmarks. Ticks, walks and whatever a budget pays for are timed, and are not in this.
 */
static uint32_t event_cost(const struct event *event, bool sampled)
{
    if (event->kind == EVENT_WAITS && event->waits == WAIT_LOCK)
        return sampled ? 150 : 500;
    if (event->kind == EVENT_WAITS)
        return sampled ? 80 : 250;
    return event->kind == EVENT_TIMER ? 0 : event->kind == EVENT_MEMORY ? 5000 : 2000;
}

static struct snapshot_profile profile_of(const struct event *event, bool sampled)
{
    const bool waits = event->kind == EVENT_WAITS;

    return (struct snapshot_profile){.name = event->name,
                                     .event = event->spelling,
                                     .filter = event->filter_text,
                                     .period = event_period(event),
                                     .unit = waits || event->kind == EVENT_TIMER ? UNIT_NANOSECONDS
                                             : event->kind == EVENT_MEMORY       ? UNIT_BYTES
                                                                                 : UNIT_EVENTS,
                                     .kind = waits                        ? KIND_WAITS
                                             : event->kind == EVENT_USAGE ? KIND_USAGE
                                                                          : KIND_SAMPLES,
                                     .from_tracepoint = waits || event->kind == EVENT_TRACEPOINT ||
                                                        event->kind == EVENT_MEMORY,
                                     .waits = event->waits,
                                     .by_default = event->by_default,
                                     .cost = event_cost(event, sampled)};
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
        snapshot->profiles[i] =
            profile_of(capture->about.events->pdata[i], capture->about.settings.timed_slots);
    snapshot->layout = *layout;
    snapshot->key = capture->about.settings.key;
    if (!active) {
        snapshot->bpf_functions = bpf_functions_list(PROGRAM(capture, programs), &snapshot->side);
        snapshot->usage_lacks = capture->state->usage_lacks;
        snapshot->usage = usage_hooks_rows(capture, side);
    }
    if ((active || snapshot->usage) && side_tables_open(capture, side, active, snapshot))
        return g_steal_pointer(&snapshot);
    (void)fail(error, "cannot map a window's tables: %s; lower --max-memory", g_strerror(errno));
    return NULL;
}

void sides_close_snapshot(struct snapshot *snapshot)
{
    side_tables_close(snapshot);
    g_clear_pointer(&snapshot->bpf_functions, g_array_unref);
    g_clear_pointer(&snapshot->usage, g_array_unref);
    g_free(snapshot);
}

bool sides_clean(struct capture *capture, const struct snapshot *retired, GError **error)
{
    struct side *side = &capture->state->sides[!side_active(capture)];

    __atomic_store_n(&side->phase, SIDE_WRITTEN, __ATOMIC_SEQ_CST);
    if (!side_tables_clear(capture, !side_active(capture)))
        return fail(error, "cannot clear a window's tables: %s", g_strerror(errno));
    usage_hooks_delete(capture, retired->usage);
    side->use = (struct side_use){0};
    side->end = (struct instant){0};
    __atomic_store_n(&side->phase, SIDE_CLEAN, __ATOMIC_SEQ_CST);
    return true;
}
