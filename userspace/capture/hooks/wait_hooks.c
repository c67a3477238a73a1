#include "capture/hooks/wait_hooks.h"
#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "capture/handle.h"
#include "capture/program.h"
#include "capture/skeleton.h"
#include "host/host.h"
#include "host/machine.h"

#include <bpf/bpf.h>
#include <unistd.h>

#define SLOTS_FOR_LOCKS 12288 /* for a convoy of 10,000 threads */
#define SLOTS_PER_THREAD 4    /* that the host has at the start, as more may come */
#define SLOTS_FOR_SLEEPERS 16384
#define SHARE_OF_MEMORY 4

#define TIMED_SLOTS 4096 /* at least: only threads that are in a short wait have one */
#define SHARE_FOR_TIMED 32

/* Of a budget. The rest is for what the programs cannot time, such as the way to them. */
#define PERCENT_FOR_COUNTING 65
#define PERCENT_FOR_WALKS 20

/* Without a budget, walks still have one: 0.4% of a CPU, which up to so many share. */
#define PRICE_OF_WALKS 250
#define CPUS_SHARING_WALKS 8

/* For the stacks of waits that a cut finds to be long, however short the window. */
#define LEAST_TIME_FOR_SLEEPERS (20 * MILLISECOND)

static bool kind_is_on(const struct settings *settings, enum wait_kind kind)
{
    return settings->wait_profiles[kind] < PROFILES;
}

/* No more than this can ever be in use, however many threads are started. */
static uint64_t slots_at_most(uint32_t kinds)
{
    const uint64_t threads =
        MIN(host_sysctl("threads-max", PID_LIMIT), host_sysctl("pid_max", PID_LIMIT));

    return kinds * threads * 5 / 4;
}

/* The table gets a share of whatever --max-memory adds to the default, so raising it helps. */
static uint64_t slots_choose(const struct skeleton *skeleton, bool locks, uint32_t sleeper_kinds)
{
    const struct programs *programs = skeleton->programs;
    const uint32_t cpus = skeleton->settings.online_cpus;
    const uint64_t memory = request_memory(skeleton->request, cpus);
    const uint64_t added = memory - MIN(request_memory(&(struct request){0}, cpus), memory);
    const uint64_t slot_bytes = bpf_map__value_size(programs->maps.waits) +
                                bpf_map__value_size(programs->maps.waiters) / WAIT_BUCKET;
    const uint64_t usual =
        (locks ? SLOTS_FOR_LOCKS + 128 * cpus : 0) +
        sleeper_kinds * MAX(SLOTS_FOR_SLEEPERS, SLOTS_PER_THREAD * machine_threads());
    const uint64_t raised =
        MIN(usual + added / SHARE_OF_MEMORY / slot_bytes, slots_at_most(locks + sleeper_kinds));

    return MIN(MAX(usual, raised), memory / SHARE_OF_MEMORY / slot_bytes);
}

static void wait_hooks_size(struct skeleton *skeleton, bool locks, uint32_t sleeper_kinds)
{
    struct programs *programs = skeleton->programs;
    struct layout *layout = &skeleton->settings.layout;

    layout->wait_buckets = MAX(slots_choose(skeleton, locks, sleeper_kinds) / WAIT_BUCKET, 1);
    bpf_map__set_max_entries(programs->maps.waiters, layout->cpus + layout->wait_buckets);
    bpf_map__set_max_entries(programs->maps.waits,
                             (layout->cpus + layout->wait_buckets) * WAIT_BUCKET);
}

static void wait_hooks_set_budget(struct skeleton *skeleton, uint32_t kinds)
{
    struct settings *settings = &skeleton->settings;
    const struct btf *btf = skeleton->kernel_btf;
    struct bpf_map *timed = skeleton->programs->maps.timed_waits;
    const uint32_t runs = kind_is_on(settings, WAIT_FUTEX) ? WAIT_KINDS : WAIT_FUTEX;
    const uint64_t fitting = request_memory(skeleton->request, settings->online_cpus) /
                             SHARE_FOR_TIMED / runs / bpf_map__value_size(timed);

    settings->price_of_walks = PRICE_OF_WALKS * MIN(settings->online_cpus, CPUS_SHARING_WALKS);
    if (!kinds || skeleton->request->budget == BUDGET_NONE)
        return;
    settings->price = WHOLE_SHARE * 100 / PERCENT_FOR_COUNTING / skeleton->request->budget;
    settings->price_of_walks = WHOLE_SHARE * 100 / PERCENT_FOR_WALKS / skeleton->request->budget;
    settings->timed_slots =
        1U << (g_bit_storage(MIN(MAX(TIMED_SLOTS, 2 * machine_threads()), fitting)) - 1);
    settings->reads_run_delay = host_btf_has_field(btf, "task_struct", "sched_info") &&
                                host_btf_has_field(btf, "sched_entity", "cfs_rq");
    bpf_map__set_max_entries(timed, runs * settings->timed_slots);
}

void wait_hooks_configure(struct skeleton *skeleton)
{
    struct programs *programs = skeleton->programs;
    const GPtrArray *events = skeleton->request->events;

    memset(skeleton->settings.wait_profiles, PROFILES, sizeof(skeleton->settings.wait_profiles));
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = events->pdata[i];

        if (event->kind == EVENT_WAITS)
            skeleton->settings.wait_profiles[event->waits] = i;
    }
    const bool locks = kind_is_on(&skeleton->settings, WAIT_LOCK);
    const uint32_t sleeper_kinds =
        kind_is_on(&skeleton->settings, WAIT_OFFCPU) + kind_is_on(&skeleton->settings, WAIT_FUTEX);

    wait_hooks_set_budget(skeleton, locks + sleeper_kinds);
    const bool sampled = skeleton->settings.timed_slots;
    const bool wakes = kind_is_on(&skeleton->settings, WAIT_OFFCPU);

    bpf_program__set_autoload(programs->progs.aggprof_resume, sleeper_kinds && sampled);
    bpf_program__set_autoload(programs->progs.aggprof_spin, locks && sampled);
    bpf_program__set_autoload(programs->progs.aggprof_spun, locks && sampled);
    bpf_program__set_autoload(programs->progs.aggprof_stamp,
                              wakes && sleeper_kinds == 1 && sampled);
    bpf_program__set_autoload(programs->progs.aggprof_contend, locks);
    bpf_program__set_autoload(programs->progs.aggprof_acquire, locks);
    bpf_program__set_autoload(programs->progs.aggprof_switch, sleeper_kinds);
    bpf_program__set_autoload(programs->progs.aggprof_sleepers, sleeper_kinds || sampled);
    bpf_program__set_autoload(programs->progs.aggprof_waking,
                              wakes && !skeleton->settings.reads_run_delay);
    bpf_program__set_autoload(
        programs->progs.aggprof_migrate,
        wakes && skeleton->settings.reads_run_delay &&
            host_btf_has_field(skeleton->kernel_btf, "sched_entity", "sched_delayed"));
    bpf_program__set_autoload(programs->progs.aggprof_sweep, locks || sleeper_kinds);
    if (locks || sleeper_kinds)
        wait_hooks_size(skeleton, locks, sleeper_kinds);
}

/* Attaches the program that takes timestamps, if it is loaded, to hand over to the whole one. */
static bool hook_attach(struct capture *capture, int timestamps, int handover, int whole,
                        const char *tracepoint, GError **error)
{
    const uint32_t zero = 0;

    if (timestamps >= 0 && bpf_map_update_elem(handover, &zero, &whole, BPF_ANY))
        return fail(error, "cannot join the programs for %s: %s; use --budget none", tracepoint,
                    g_strerror(errno));
    return program_attach(capture->fds, timestamps >= 0 ? timestamps : whole, tracepoint, error);
}

#define HOOK_ATTACH(capture, timestamps, name, tracepoint, error)               \
    hook_attach(capture, PROGRAM(capture, timestamps), MAP(capture, to_##name), \
                PROGRAM(capture, name), tracepoint, error)

bool wait_hooks_attach(struct capture *capture, GError **error)
{
    struct bpf_fds *fds = capture->fds;

    /* Ends before beginnings, so that no wait is left open. */
    if (!HOOK_ATTACH(capture, spun, acquire, "contention_end", error))
        return false;
    if (!HOOK_ATTACH(capture, spin, contend, "contention_begin", error))
        return false;
    if (!program_attach(fds, PROGRAM(capture, waking), "sched_waking", error))
        return false;
    if (!program_attach(fds, PROGRAM(capture, resume), "irq_work", error))
        return false;
    if (!program_attach(fds, PROGRAM(capture, migrate), "sched_migrate_task", error))
        return false;
    return HOOK_ATTACH(capture, stamp, switch, "sched_switch", error);
}

static bool sleepers_visit(struct capture *capture, enum wait_kind first, int64_t deadline,
                           GError **error)
{
    capture->state->sleepers_deadline = deadline;
    for (enum wait_kind kind = first; kind < WAIT_KINDS; kind++) {
        capture->state->sleepers_kind = kind;
        if (kind_is_on(&capture->about.settings, kind) &&
            !program_visit_tasks(PROGRAM(capture, sleepers), error))
            return false;
    }
    return true;
}

bool wait_hooks_enter_sleepers(struct capture *capture, GError **error)
{
    return sleepers_visit(capture, WAIT_OFFCPU, 0, error);
}

bool wait_hooks_open_long_waits(struct capture *capture, int64_t window_start, GError **error)
{
    const struct settings *settings = &capture->about.settings;
    const int64_t now = time_now(CLOCK_MONOTONIC);

    if (!settings->timed_slots)
        return true;
    const int64_t allowed = (now - window_start) / settings->price * settings->online_cpus;

    return sleepers_visit(capture, WAIT_LOCK, now + CLAMP(allowed, LEAST_TIME_FOR_SLEEPERS, SECOND),
                          error);
}

bool wait_hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error)
{
    const struct layout *layout = &capture->about.settings.layout;
    const uint32_t slots =
        layout->wait_buckets ? (layout->cpus + layout->wait_buckets) * WAIT_BUCKET : 0;

    capture->state->sweep_raced = false;
    for (uint32_t first = 0; first < slots;) {
        const int result = program_run(PROGRAM(capture, sweep), first, retired, 0);

        if (result < 0)
            return fail(error, "cannot sweep the open waits: %s", g_strerror(-result));
        if (result)
            first += SWEEP_STEP;
        else
            usleep(1000); /* preempted programs hold all of this CPU's scratch space */
    }
    *raced = __atomic_load_n(&capture->state->sweep_raced, __ATOMIC_SEQ_CST);
    return true;
}

static uint64_t runs_skipped(int timestamps, int whole)
{
    return program_info(timestamps >= 0 ? timestamps : whole).recursion_misses;
}

/* A skipped end shows later, as a wait that never ended. */
void wait_hooks_read_stats(const struct capture *capture, struct event_stats *stats)
{
    const struct settings *settings = &capture->about.settings;
    const uint64_t locks = runs_skipped(PROGRAM(capture, spin), PROGRAM(capture, contend));
    const uint64_t switches = runs_skipped(PROGRAM(capture, stamp), PROGRAM(capture, switch));

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (kind_is_on(settings, kind))
            stats[settings->wait_profiles[kind]].skipped = kind == WAIT_LOCK ? locks : switches;
}
