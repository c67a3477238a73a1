#include "capture/scope.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/internal.h"

#include <bpf/bpf.h>
#include <unistd.h>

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

static bool scope_hook(const struct bpf_program *program, struct bpf_link **link, GError **error)
{
    if (!bpf_program__autoload(program))
        return true;
    *link = bpf_program__attach(program);
    return *link || fail(error, "cannot attach to %s: %s; profile a --cgroup or the whole machine",
                         bpf_program__section_name(program), g_strerror(errno));
}

static bool scope_visit_tasks(const struct bpf_link *link, GError **error)
{
    auto_close int tasks = bpf_iter_create(bpf_link__fd(link));
    char nothing;

    while (tasks >= 0) {
        if (!read(tasks, &nothing, sizeof(nothing)))
            return true;
        if (errno != EAGAIN)
            break;
    }
    return fail(error, "cannot list the processes: %s", g_strerror(errno));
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
    if (!scope_hook(programs->progs.aggprof_seed, &programs->links.aggprof_seed, error))
        return false;
    /* A child born during the first pass can get a PID which that pass has already gone by. */
    for (int pass = 0; pass < 2; pass++)
        if (!scope_visit_tasks(programs->links.aggprof_seed, error))
            return false;
    return true;
}

bool scope_attach(struct capture *capture, GError **error)
{
    struct programs *programs = capture->programs;

    capture->state->exec_pid = capture->request->exec_pid;
    return scope_hook(programs->progs.aggprof_fork, &programs->links.aggprof_fork, error) &&
           scope_hook(programs->progs.aggprof_exec, &programs->links.aggprof_exec, error) &&
           (!capture->request->pids->len || scope_seed(capture, error));
}
