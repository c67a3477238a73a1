#include "capture/sides.h"
#include "base/error.h"
#include "base/when.h"
#include "capture/counters.h"
#include "capture/generated.h"
#include "capture/hooks.h"
#include "capture/host.h"
#include "capture/internal.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static struct instant instant_now(void)
{
    return (struct instant){when_now(CLOCK_REALTIME), when_now(CLOCK_MONOTONIC)};
}

static int side_fd(const struct capture *capture, uint32_t side)
{
    return bpf_map__fd(side ? capture->programs->maps.side_1 : capture->programs->maps.side_0);
}

static uint32_t side_active(const struct capture *capture)
{
    return capture->state->sides[1].phase == SIDE_ACTIVE;
}

bool sides_init(struct capture *capture, GError **error)
{
    const uint32_t zero = 0;

    for (uint32_t side = 0; side < SIDES; side++)
        if (bpf_map_update_elem(side_fd(capture, side), &zero, &side, BPF_ANY))
            return fail(error, "cannot number the sides: %s", g_strerror(errno));
    capture->state->capture = (uint64_t)g_random_int() << 32 | g_random_int();
    return true;
}

static void sides_account(const struct capture *capture, struct account *accounts)
{
    counters_account(capture, accounts);
    hooks_account(capture, accounts);
}

void sides_begin(struct capture *capture)
{
    sides_account(capture, capture->state->sides[0].before);
    capture->state->sides[0].newest_module = generated_newest_module();
    capture->state->sides[0].start = instant_now();
    capture->state->sides[0].phase = SIDE_ACTIVE;
}

bool sides_have_retired(const struct capture *capture)
{
    return capture->state->sides[!side_active(capture)].phase != SIDE_CLEAN;
}

bool capture_is_filling(const struct capture *capture)
{
    return __atomic_load_n(&capture->state->sides[side_active(capture)].use.filling,
                           __ATOMIC_RELAXED);
}

/* It takes effect at once, and returns when the programs that were running have finished. */
static bool sides_point_to(const struct capture *capture, uint32_t side, GError **error)
{
    const uint32_t zero = 0;
    const int fd = side_fd(capture, side);

    return !bpf_map_update_elem(bpf_map__fd(capture->programs->maps.active), &zero, &fd, BPF_ANY) ||
           fail(error, "cannot cut the window: %s", g_strerror(errno));
}

void sides_await_programs(const struct capture *capture)
{
    sides_point_to(capture, side_active(capture), NULL);
}

bool sides_swap(struct capture *capture, GError **error)
{
    const uint32_t from = side_active(capture);
    struct side *old = &capture->state->sides[from], *next = &capture->state->sides[!from];
    bool raced = false;

    sides_account(capture, old->after);
    memcpy(next->before, old->after, sizeof(next->before));
    next->sequence = old->sequence + 1;
    next->newest_module = generated_newest_module();
    __atomic_thread_fence(
        __ATOMIC_SEQ_CST); /* waits go to the next side as soon as this one has an end */
    old->end = instant_now();
    next->start = old->end;
    if (!sides_point_to(capture, !from, error))
        return false;
    next->phase = SIDE_ACTIVE;
    old->phase = SIDE_RETIRED;
    return hooks_sweep(capture, from, &raced, error) &&
           (!raced || sides_point_to(capture, !from, error));
}

static size_t rows_bytes(const struct layout *layout)
{
    return ((size_t)layout->rows + layout->reserved) * sizeof(struct row);
}

static size_t slots_bytes(const struct layout *layout)
{
    return layout->slots * sizeof(struct blob);
}

static size_t words_bytes(const struct layout *layout)
{
    return layout->words * sizeof(uint64_t);
}

static size_t tallies_bytes(const struct layout *layout)
{
    return (size_t)layout->cpus * layout->profiles * sizeof(struct tally);
}

static void *side_map(const struct bpf_map *map, uint32_t side, size_t bytes)
{
    return capture_map(map, side * bytes, bytes, PROT_READ | PROT_WRITE);
}

struct snapshot *sides_snapshot(const struct capture *capture, enum side_phase phase,
                                GError **error)
{
    const struct programs *programs = capture->programs;
    const struct layout *layout = &capture->settings.layout;
    const uint32_t side = side_active(capture) ^ (phase != SIDE_ACTIVE);
    g_autoptr(snapshot_t) snapshot = g_new0(struct snapshot, 1);

    host_boot_id(snapshot->boot);
    snapshot->capture = capture->state->capture;
    snapshot->side = capture->state->sides[side];
    snapshot->command = capture->request->exec_pid != 0;
    snapshot->events = capture->request->events;
    snapshot->layout = *layout;
    snapshot->rows = side_map(programs->maps.rows, side, rows_bytes(layout));
    snapshot->slots = side_map(programs->maps.blob_slots, side, slots_bytes(layout));
    snapshot->words = side_map(programs->maps.blob_words, side, words_bytes(layout));
    snapshot->tallies = side_map(programs->maps.tallies, side, tallies_bytes(layout));
    if (phase != SIDE_ACTIVE)
        snapshot->generated =
            generated_list(bpf_link__fd(programs->links.aggprof_programs), &snapshot->side);
    if (snapshot->rows && snapshot->slots && snapshot->words && snapshot->tallies)
        return g_steal_pointer(&snapshot);
    (void)fail(error, "cannot map a window's tables: %s; lower --max-memory", g_strerror(errno));
    return NULL;
}

void snapshot_close(struct snapshot *snapshot)
{
    capture_unmap(snapshot->rows, rows_bytes(&snapshot->layout));
    capture_unmap(snapshot->slots, slots_bytes(&snapshot->layout));
    capture_unmap(snapshot->words, words_bytes(&snapshot->layout));
    capture_unmap(snapshot->tallies, tallies_bytes(&snapshot->layout));
    g_clear_pointer(&snapshot->generated, g_array_unref);
    g_free(snapshot);
}

void sides_clean(struct capture *capture, struct snapshot *retired)
{
    struct side *side = &capture->state->sides[!side_active(capture)];

    __atomic_store_n(&side->phase, SIDE_WRITTEN, __ATOMIC_SEQ_CST);
    memset(retired->rows, 0, rows_bytes(&retired->layout));
    memset(retired->slots, 0, slots_bytes(&retired->layout));
    memset(retired->tallies, 0, tallies_bytes(&retired->layout));
    side->use = (struct side_use){0};
    side->end = (struct instant){0};
    __atomic_store_n(&side->phase, SIDE_CLEAN, __ATOMIC_SEQ_CST);
}
