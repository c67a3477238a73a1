#include "capture/hooks/memory_hooks.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/handle.h"
#include "capture/program.h"
#include "capture/skeleton.h"

#include <unistd.h>

/* Buckets begin to overflow well before the table is full. */
#define SLOTS_PER_SAMPLE 3
#define SHARE_OF_MEMORY 32

void memory_hooks_configure(struct skeleton *skeleton)
{
    struct programs *programs = skeleton->programs;
    struct settings *settings = &skeleton->settings;
    const uint32_t profile = request_find_kind(skeleton->request, EVENT_MEMORY);

    settings->memory_profile = profile;
    bpf_program__set_autoload(programs->progs.aggprof_allocate, profile < PROFILES);
    bpf_program__set_autoload(programs->progs.aggprof_release, profile < PROFILES);
    bpf_program__set_autoload(programs->progs.aggprof_pages, profile < PROFILES);
    if (profile == PROFILES)
        return;
    const uint64_t samples =
        (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / settings->profiles[profile].period;
    const uint64_t fitting = request_memory(skeleton->request, settings->online_cpus) /
                             SHARE_OF_MEMORY / bpf_map__value_size(programs->maps.page_buckets);

    settings->layout.page_buckets = MIN(samples * SLOTS_PER_SAMPLE / PAGE_BUCKET, fitting) + 1;
    bpf_map__set_max_entries(programs->maps.page_buckets, settings->layout.page_buckets);
}

bool memory_hooks_attach(struct capture *capture, GError **error)
{
    if (!program_attach(capture->fds, PROGRAM(capture, release), "mm_page_free", error))
        return false;
    return program_attach(capture->fds, PROGRAM(capture, allocate), "mm_page_alloc", error);
}

bool memory_hooks_sweep(struct capture *capture, uint32_t retired, bool *raced, GError **error)
{
    const uint32_t buckets = capture->about.settings.layout.page_buckets;

    for (uint32_t first = 0; first < buckets; first += PAGE_SWEEP_STEP) {
        const int result = program_run(PROGRAM(capture, pages), first, retired, 0);

        if (result < 0)
            return fail(error, "cannot sweep the sampled pages: %s", g_strerror(-result));
        *raced = true;
    }
    return true;
}

void memory_hooks_read_stats(const struct capture *capture, struct event_stats *stats)
{
    const uint32_t profile = capture->about.settings.memory_profile;

    if (profile == PROFILES)
        return;
    stats[profile].skipped = program_info(PROGRAM(capture, allocate)).recursion_misses;
    stats[profile].pages = file_field("/proc/vmstat", "pgfree ");
}
