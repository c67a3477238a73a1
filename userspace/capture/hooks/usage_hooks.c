#include "capture/hooks/usage_hooks.h"
#include "base/times.h"
#include "capture/handle.h"
#include "capture/program.h"
#include "capture/sizes.h"
#include "capture/skeleton.h"
#include "host/machine.h"

#include <bpf/bpf.h>

#define USUAL_THREADS 32768
#define USUAL_ROWS 32768
#define BATCH 1024

void usage_hooks_configure(struct skeleton *skeleton)
{
    struct programs *programs = skeleton->programs;
    const uint32_t profile = request_find_kind(skeleton->request, EVENT_USAGE);

    skeleton->settings.usage_profile = profile;
    bpf_program__set_autoload(programs->progs.aggprof_kill, profile < PROFILES);
    bpf_program__set_autoload(programs->progs.aggprof_exit, profile < PROFILES);
    bpf_program__set_autoload(programs->progs.aggprof_usage, profile < PROFILES);
    if (profile < PROFILES) {
        sizes_set_for_tasks(skeleton, programs->maps.thread_accounts, USUAL_THREADS);
        sizes_set_for_tasks(skeleton, programs->maps.usage_rows, USUAL_ROWS);
    }
}

bool usage_hooks_attach(struct capture *capture, GError **error)
{
    if (!program_attach(capture->fds, PROGRAM(capture, kill), "signal_deliver", error))
        return false;
    return program_attach(capture->fds, PROGRAM(capture, exit), "sched_process_exit", error);
}

bool usage_hooks_read(struct capture *capture, __u64 *machine, GError **error)
{
    struct state *state = capture->state;

    if (PROGRAM(capture, usage) < 0)
        return true;
    state->usage_pass = time_now(CLOCK_MONOTONIC);
    if (!program_visit_tasks(PROGRAM(capture, usage), error))
        return false;
    state->usage_before = state->usage_pass;
    machine_read(machine);
    return true;
}

GArray *usage_hooks_rows(const struct capture *capture, uint32_t side)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct snapshot_usage));
    g_autofree struct usage_key *keys = g_new(struct usage_key, BATCH);
    g_autofree struct usage_row *values = g_new(struct usage_row, BATCH);
    int result = PROGRAM(capture, usage) < 0 ? -ENOENT : 0;

    for (uint32_t bucket = 0, count; !result;) {
        count = BATCH;
        result = bpf_map_lookup_batch(MAP(capture, usage_rows), &bucket, &bucket, keys, values,
                                      &count, NULL);
        for (uint32_t i = 0; (!result || result == -ENOENT) && i < count; i++)
            if (keys[i].side == side)
                g_array_append_vals(rows, &(struct snapshot_usage){keys[i], values[i]}, 1);
    }
    return result == -ENOENT ? g_steal_pointer(&rows) : NULL;
}

void usage_hooks_delete(const struct capture *capture, const GArray *rows)
{
    g_autofree struct usage_key *keys = g_new(struct usage_key, rows->len);
    uint32_t count = rows->len;

    for (uint32_t i = 0; i < count; i++)
        keys[i] = g_array_index(rows, struct snapshot_usage, i).key;
    if (count)
        bpf_map_delete_batch(MAP(capture, usage_rows), keys, &count, NULL);
}
