/*
 * verifier: loads every program, with every feature on, and prints a line of JSON for each: the
 * verifier's statistics, and which of the program's functions call which.
 */
#include "base/error.h"
#include "base/units.h"
#include "capture/load.h"

#include <bpf/bpf.h>
#include <unistd.h>

#define LOG_STATISTICS 4
#define LOG_BYTES 65536

static struct skeleton *everything_configured(struct request *request, GError **error)
{
    const int32_t pid = getpid();

    request_init(request);
    if (!request_add_events(request, "cpu,lock,offcpu,futex,memory,usage,sched:sched_wakeup",
                            error))
        return NULL;
    request_add_filter(request, "comm != a, uid != 1, pid != 1, cpu != 99999");
    g_array_append_val(request->pids, pid);
    request->exec_pid = pid;
    request->budget = WHOLE_SHARE / 1000;
    request->per_thread = request->per_lock = request->share_young = true;
    if (!request_complete(request, 1, error))
        return NULL;
    struct skeleton *skeleton = load_configure(request, error);

    if (!skeleton)
        return NULL;
    skeleton->logs = true;
    skeleton->settings.scope_cgroups = 1;
    skeleton->settings.user_memory = true;
    for (int profile = 0; profile < PROFILES; profile++)
        skeleton->settings.profiles[profile].terms = TERM_BIT(TERMS) - 1;
    bpf_program__set_autoload(skeleton->programs->progs.aggprof_times, true);
    bpf_program__set_autoload(skeleton->programs->progs.aggprof_stamp, true);
    bpf_program__set_autoload(skeleton->programs->progs.aggprof_waking, true);
    bpf_program__set_autoload(skeleton->programs->progs.aggprof_migrate, true);
    return skeleton;
}

/* Once a program is compiled, a call or a callback's address has its function's number. */
static void calls_print(int program)
{
    struct bpf_prog_info info = {0};
    uint32_t size = sizeof(info), caller = 0;

    bpf_obj_get_info_by_fd(program, &info, &size);
    g_autofree struct bpf_insn *code = g_malloc0(info.xlated_prog_len);
    g_autofree struct bpf_func_info *functions = g_new0(struct bpf_func_info, info.nr_func_info);

    info = (struct bpf_prog_info){.xlated_prog_len = info.xlated_prog_len,
                                  .xlated_prog_insns = (uintptr_t)code,
                                  .nr_func_info = info.nr_func_info,
                                  .func_info_rec_size = sizeof(*functions),
                                  .func_info = (uintptr_t)functions};
    if (bpf_obj_get_info_by_fd(program, &info, &size) || !info.xlated_prog_insns)
        g_error("cannot read a program back");
    printf("\"functions\": %u, \"calls\": [", info.nr_func_info);
    for (uint32_t i = 0, printed = 0; i < info.xlated_prog_len / sizeof(*code); i++) {
        const bool call =
            code[i].code == (BPF_JMP | BPF_CALL) && code[i].src_reg == BPF_PSEUDO_CALL;
        const bool callback =
            code[i].code == (BPF_LD | BPF_IMM | BPF_DW) && code[i].src_reg == BPF_PSEUDO_FUNC;

        caller += caller + 1 < info.nr_func_info && functions[caller + 1].insn_off == i;
        if (call || callback)
            printf("%s[%u, %d]", printed++ ? ", " : "", caller, code[i + callback].imm);
    }
    printf("]");
}

int main(void)
{
    GError *error = NULL;
    struct request request;
    struct skeleton *skeleton = everything_configured(&request, &error);
    struct bpf_program *program;

    if (!skeleton)
        return error_report(error);
    bpf_object__for_each_program(program, skeleton->programs->obj)
    {
        bpf_program__set_log_level(program, LOG_STATISTICS);
        bpf_program__set_log_buf(program, g_malloc0(LOG_BYTES), LOG_BYTES);
    }
    const int result = skeleton_load(skeleton);

    bpf_object__for_each_program(program, skeleton->programs->obj)
    {
        size_t size;
        const char *log = bpf_program__log_buf(program, &size);

        if (result) {
            fputs(log, stderr);
        } else if (bpf_program__autoload(program)) {
            printf("{\"name\": \"%s\", \"log\": \"%s\", ", bpf_program__name(program),
                   g_strescape(log, NULL));
            calls_print(bpf_program__fd(program));
            printf("}\n");
        }
    }
    return result != 0;
}
