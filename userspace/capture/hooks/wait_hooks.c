#include "capture/hooks/wait_hooks.h"
#include "base/error.h"
#include "base/units.h"
#include "capture/handle.h"
#include "capture/program.h"
#include "capture/skeleton.h"
#include "host/host.h"
#include "host/machine.h"

#include <unistd.h>

#define SLOTS_FOR_LOCKS 12288 /* for a convoy of 10,000 threads */
#define SLOTS_PER_THREAD 4    /* that the host has at the start, as more may come */
#define SLOTS_FOR_SLEEPERS 16384
#define SHARE_OF_MEMORY 4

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
    bpf_program__set_autoload(programs->progs.aggprof_contend, locks);
    bpf_program__set_autoload(programs->progs.aggprof_acquire, locks);
    bpf_program__set_autoload(programs->progs.aggprof_switch, sleeper_kinds);
    bpf_program__set_autoload(programs->progs.aggprof_sleepers, sleeper_kinds);
    bpf_program__set_autoload(programs->progs.aggprof_waking,
                              kind_is_on(&skeleton->settings, WAIT_OFFCPU));
    bpf_program__set_autoload(programs->progs.aggprof_sweep, locks || sleeper_kinds);
    if (locks || sleeper_kinds)
        wait_hooks_size(skeleton, locks, sleeper_kinds);
}

bool wait_hooks_attach(struct capture *capture, GError **error)
{
    struct bpf_fds *fds = capture->fds;

    /* Ends before beginnings, so that no wait is left open. */
    if (!program_attach(fds, PROGRAM(capture, acquire), "contention_end", error))
        return false;
    if (!program_attach(fds, PROGRAM(capture, contend), "contention_begin", error))
        return false;
    if (!program_attach(fds, PROGRAM(capture, waking), "sched_waking", error))
        return false;
    return program_attach(fds, PROGRAM(capture, switch), "sched_switch", error);
}

bool wait_hooks_enter_sleepers(struct capture *capture, GError **error)
{
    return PROGRAM(capture, sleepers) < 0 || program_visit_tasks(PROGRAM(capture, sleepers), error);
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

/* A skipped end shows later, as a wait that never ended. */
void wait_hooks_read_stats(const struct capture *capture, struct event_stats *stats)
{
    const struct settings *settings = &capture->about.settings;

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (kind_is_on(settings, kind))
            stats[settings->wait_profiles[kind]].skipped =
                program_info(kind == WAIT_LOCK ? PROGRAM(capture, contend)
                                               : PROGRAM(capture, switch))
                    .recursion_misses;
}
