#include "capture/hooks/scope.h"
#include "base/error.h"
#include "capture/handle.h"
#include "capture/program.h"
#include "capture/skeleton.h"

#include <bpf/bpf.h>

void scope_configure(struct skeleton *skeleton)
{
    const struct request *request = skeleton->request;
    const struct programs *programs = skeleton->programs;
    const bool tree = request_has_tree(request);

    skeleton->settings.scope_tree = tree;
    bpf_map__set_max_entries(programs->maps.scope_marks, tree ? PID_LIMIT / 64 : 1);
    bpf_map__set_max_entries(programs->maps.scope_roots, MAX(request->pids->len, 1));
    bpf_program__set_autoload(programs->progs.aggprof_seed, request->pids->len > 0);
}

static bool scope_seed(struct capture *capture, const GArray *pids, GError **error)
{
    const uint8_t present = 1;

    for (guint i = 0; i < pids->len; i++)
        if (bpf_map_update_elem(MAP(capture, scope_roots), &g_array_index(pids, int32_t, i),
                                &present, BPF_ANY))
            return fail(error, "cannot pass on the PIDs: %s", g_strerror(errno));
    /* A child born during the first pass can get a PID which that pass has already gone by. */
    for (int pass = 0; pass < 2; pass++)
        if (!program_visit_tasks(PROGRAM(capture, seed), error))
            return false;
    return true;
}

bool scope_attach(struct capture *capture, const struct request *request, GError **error)
{
    capture->state->exec_pid = request->exec_pid;
    return !request->pids->len || scope_seed(capture, request->pids, error);
}
