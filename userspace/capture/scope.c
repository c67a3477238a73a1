#include "capture/scope.h"
#include "base/error.h"
#include "capture/internal.h"
#include "capture/program.h"

#include <bpf/bpf.h>

void scope_configure(struct capture *capture)
{
    const struct request *request = capture->request;
    const struct programs *programs = capture->programs;
    const bool tree = request_has_tree(request);

    capture->settings.scope_tree = tree;
    bpf_map__set_max_entries(programs->maps.scope_marks, tree ? PID_LIMIT / 64 : 1);
    bpf_map__set_max_entries(programs->maps.scope_roots, MAX(request->pids->len, 1));
    bpf_program__set_autoload(programs->progs.aggprof_fork, tree);
    bpf_program__set_autoload(programs->progs.aggprof_exec, request->exec_pid != 0);
    bpf_program__set_autoload(programs->progs.aggprof_seed, request->pids->len > 0);
}

static bool scope_seed(struct capture *capture, GError **error)
{
    const GArray *pids = capture->request->pids;
    struct programs *programs = capture->programs;
    const uint8_t present = 1;

    for (guint i = 0; i < pids->len; i++)
        if (bpf_map_update_elem(bpf_map__fd(programs->maps.scope_roots),
                                &g_array_index(pids, int32_t, i), &present, BPF_ANY))
            return fail(error, "cannot pass on the PIDs: %s", g_strerror(errno));
    if (!program_attach(programs->progs.aggprof_seed, &programs->links.aggprof_seed, error))
        return false;
    /* A child born during the first pass can get a PID which that pass has already gone by. */
    for (int pass = 0; pass < 2; pass++)
        if (!program_visit_tasks(programs->links.aggprof_seed, error))
            return false;
    return true;
}

bool scope_attach(struct capture *capture, GError **error)
{
    struct programs *programs = capture->programs;

    capture->state->exec_pid = capture->request->exec_pid;
    return program_attach(programs->progs.aggprof_fork, &programs->links.aggprof_fork, error) &&
           program_attach(programs->progs.aggprof_exec, &programs->links.aggprof_exec, error) &&
           (!capture->request->pids->len || scope_seed(capture, error));
}
