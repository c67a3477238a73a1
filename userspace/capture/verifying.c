#include "capture/verifying.h"

#include <pthread.h>

/* The least that arm64 allows. The C library keeps these for later, and the work is the kernel's.
 */
#define STACK_BYTES (128 << 10)

struct verifying {
    pthread_t thread;
    const struct bpf_program *program;
    struct bpf_insn *code;
    size_t length;
    struct bpf_prog_load_opts options;
    int result;
};

static void *verifying_run(void *argument)
{
    struct verifying *own = argument;

    own->result = bpf_prog_load(bpf_program__type(own->program), bpf_program__name(own->program),
                                "Dual BSD/GPL", own->code, own->length, &own->options);
    return NULL;
}

struct verifying *verifying_start(struct bpf_program *program, struct bpf_prog_load_opts *options)
{
    struct bpf_insn empty[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
    struct verifying *verifying = g_new(struct verifying, 1);
    const size_t length = bpf_program__insn_cnt(program);
    pthread_attr_t attributes;

    *verifying =
        (struct verifying){.program = program,
                           .code = g_memdup2(bpf_program__insns(program), length * sizeof(*empty)),
                           .length = length,
                           .options = *options};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int failed = pthread_create(&verifying->thread, &attributes, verifying_run, verifying);

    pthread_attr_destroy(&attributes);
    if (failed) {
        g_free(verifying->code);
        g_free(verifying);
        return NULL;
    }
    bpf_program__set_insns(program, empty, G_N_ELEMENTS(empty));
    options->func_info_cnt = options->line_info_cnt = 0;
    return verifying;
}

int verifying_finish(struct verifying *verifying)
{
    pthread_join(verifying->thread, NULL);
    const int result = verifying->result;

    g_free(verifying->code);
    g_free(verifying);
    return result;
}
