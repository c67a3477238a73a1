#include "capture/wait_hooks.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "capture/handle.h"
#include "capture/program.h"

#include <unistd.h>

/* Buckets are chosen by hash, so they must be mostly empty for none to overflow. */
#define SLOTS_PER_THREAD 4
#define SLOTS_FOR_LOCKS 2048
#define SLOTS_FOR_SLEEPERS 8192
#define SHARE_OF_MEMORY 4

static bool kind_is_on(const struct settings *settings, enum wait_kind kind)
{
    return settings->wait_profiles[kind] < PROFILES;
}

/* "0.1 0.2 0.3 running/threads last-pid" */
static uint64_t threads_on_host(void)
{
    g_autofree char *load = file_text("/proc/loadavg");
    const char *slash = load ? strchr(load, '/') : NULL;

    return slash ? g_ascii_strtoull(slash + 1, NULL, 10) : 0;
}

static void hooks_size(struct draft *draft, uint32_t sleeper_kinds)
{
    struct programs *programs = draft->programs;
    struct layout *layout = &draft->settings.layout;
    const bool locks = kind_is_on(&draft->settings, WAIT_LOCK);
    const uint64_t wanted =
        (locks ? SLOTS_FOR_LOCKS + 128 * draft->settings.online_cpus : 0) +
        sleeper_kinds * MAX(SLOTS_FOR_SLEEPERS, SLOTS_PER_THREAD * threads_on_host());
    const uint64_t affordable = request_memory(draft->request, draft->settings.online_cpus) /
                                SHARE_OF_MEMORY / bpf_map__value_size(programs->maps.waits);

    layout->wait_buckets = wanted ? MAX(MIN(wanted, affordable) / WAIT_BUCKET, 1) : 0;
    if (wanted) {
        bpf_map__set_max_entries(programs->maps.waiters, layout->cpus + layout->wait_buckets);
        bpf_map__set_max_entries(programs->maps.waits,
                                 (layout->cpus + layout->wait_buckets) * WAIT_BUCKET);
    }
}

void hooks_configure(struct draft *draft)
{
    struct programs *programs = draft->programs;
    const GPtrArray *events = draft->request->events;

    memset(draft->settings.wait_profiles, PROFILES, sizeof(draft->settings.wait_profiles));
    for (guint i = 0; i < events->len; i++) {
        const struct event *event = events->pdata[i];

        if (event->kind == EVENT_WAITS)
            draft->settings.wait_profiles[event->waits] = i;
    }
    const bool locks = kind_is_on(&draft->settings, WAIT_LOCK);
    const uint32_t sleeper_kinds =
        kind_is_on(&draft->settings, WAIT_OFFCPU) + kind_is_on(&draft->settings, WAIT_FUTEX);
    bpf_program__set_autoload(programs->progs.aggprof_contend, locks);
    bpf_program__set_autoload(programs->progs.aggprof_acquire, locks);
    bpf_program__set_autoload(programs->progs.aggprof_switch, sleeper_kinds);
    bpf_program__set_autoload(programs->progs.aggprof_asleep, sleeper_kinds);
    bpf_program__set_autoload(programs->progs.aggprof_waking,
                              kind_is_on(&draft->settings, WAIT_OFFCPU));
    bpf_program__set_autoload(programs->progs.aggprof_sweep, locks || sleeper_kinds);
    hooks_size(draft, sleeper_kinds);
}

bool hooks_attach(struct capture *capture, GError **error)
{
    struct bpf_fds *fds = capture->fds;

    return program_attach(fds, PROGRAM(capture, acquire), "contention_end", error) &&
           program_attach(fds, PROGRAM(capture, contend), "contention_begin", error) &&
           program_attach(fds, PROGRAM(capture, waking), "sched_waking", error) &&
           program_attach(fds, PROGRAM(capture, switch), "sched_switch", error);
}

bool hooks_enter_sleepers(struct capture *capture, GError **error)
{
    return PROGRAM(capture, asleep) < 0 || program_visit_tasks(PROGRAM(capture, asleep), error);
}

bool hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error)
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
void hooks_account(const struct capture *capture, struct account *accounts)
{
    const struct settings *settings = &capture->about.settings;

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (kind_is_on(settings, kind))
            accounts[settings->wait_profiles[kind]].skipped =
                program_info(kind == WAIT_LOCK ? PROGRAM(capture, contend)
                                               : PROGRAM(capture, switch))
                    .recursion_misses;
}
