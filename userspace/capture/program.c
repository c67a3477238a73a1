#include "capture/program.h"

#include "base/error.h"
#include "base/files.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

bool program_attach(struct bpf_fds *fds, int program, const char *tracepoint, GError **error)
{
    g_autofree char *name = g_strconcat("link_", tracepoint, NULL);

    if (program < 0)
        return true;
    /* One with typed arguments knows its tracepoint, and may not be told. */
    const bool is_raw = program_info(program).type == BPF_PROG_TYPE_RAW_TRACEPOINT;

    return bpf_fds_put(fds, name, bpf_raw_tracepoint_open(is_raw ? tracepoint : NULL, program)) >=
               0 ||
           fail(error, "cannot attach to %s: %s; boot a kernel built with CONFIG_BPF_EVENTS=y",
                tracepoint, g_strerror(errno));
}

GByteArray *program_iterate(int program)
{
    auto_close int link = bpf_link_create(program, 0, BPF_TRACE_ITER, NULL);
    auto_close int items = link < 0 ? -1 : bpf_iter_create(link);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint8_t buffer[16384];

    while (items >= 0) {
        const ssize_t got = read(items, buffer, sizeof(buffer));

        if (!got)
            return g_steal_pointer(&bytes);
        if (got > 0)
            g_byte_array_append(bytes, buffer, got);
        else if (errno != EAGAIN)
            break;
    }
    return NULL;
}

bool program_visit_tasks(int program, GError **error)
{
    g_autoptr(GByteArray) nothing = program_iterate(program);

    return nothing || fail(error, "cannot list the processes: %s", g_strerror(errno));
}

static int run_with(int program, struct bpf_test_run_opts *run, const uint64_t *arguments,
                    size_t size)
{
    run->ctx_in = arguments;
    run->ctx_size_in = size;
    const int result = bpf_prog_test_run_opts(program, run);

    return result ? result : (int)run->retval;
}

int program_run(int program, uint64_t first, uint64_t second, uint64_t third)
{
    const uint64_t arguments[] = {first, second, third};
    LIBBPF_OPTS(bpf_test_run_opts, run);

    return run_with(program, &run, arguments, sizeof(arguments));
}

int program_run_on(uint32_t cpu, int program, uint64_t argument)
{
    LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

    return run_with(program, &run, &argument, sizeof(argument));
}

struct bpf_prog_info program_info(int program)
{
    struct bpf_prog_info info = {0};
    uint32_t size = sizeof(info);

    bpf_obj_get_info_by_fd(program, &info, &size);
    return info;
}
