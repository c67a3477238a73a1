#include "capture/program.h"
#include "base/error.h"
#include "base/files.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

bool program_attach(const struct bpf_program *program, struct bpf_link **link, GError **error)
{
    if (!bpf_program__autoload(program))
        return true;
    *link = bpf_program__attach(program);
    return *link ||
           fail(error, "cannot attach to %s: %s; boot a kernel built with CONFIG_BPF_EVENTS=y",
                bpf_program__section_name(program), g_strerror(errno));
}

bool program_visit_tasks(const struct bpf_link *link, GError **error)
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

int program_run(int program, uint64_t first, uint64_t second, uint64_t third)
{
    const uint64_t arguments[] = {first, second, third};
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = sizeof(arguments));
    const int result = bpf_prog_test_run_opts(program, &run);

    return result ? result : (int)run.retval;
}

uint64_t program_skipped_runs(const struct bpf_program *program)
{
    struct bpf_prog_info info = {0};
    uint32_t size = sizeof(info);

    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
    return info.recursion_misses;
}
