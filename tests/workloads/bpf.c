/* bpf NAME: loads a BPF program, and for each line that arrives, runs it for 0.4 s and answers. */
#include "work.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>

#define LENGTH 2000

int main(int argc, char **argv)
{
    static struct bpf_insn code[LENGTH] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1}};
    union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
                           .insn_cnt = LENGTH,
                           .insns = (uintptr_t)code,
                           .license = (uintptr_t) "GPL"};
    char packet[64] = {0};

    for (int i = 1; i < LENGTH - 1; i++)
        code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3};
    code[LENGTH - 1].code = BPF_JMP | BPF_EXIT;
    strncpy(load.prog_name, argv[1], sizeof(load.prog_name) - 1);
    const int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));

    for (puts("ready"); !fflush(stdout) && getchar() != EOF; puts("done")) {
        for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.4;
             seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
            union bpf_attr run = {.test = {.prog_fd = program,
                                           .data_in = (uintptr_t)packet,
                                           .data_size_in = sizeof(packet),
                                           .repeat = 2000}};

            if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
                return 1;
        }
    }
    return 0;
}
