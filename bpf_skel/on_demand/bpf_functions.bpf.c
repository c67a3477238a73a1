/* Lists the code of every BPF program, which comes and goes too often for the kernel's index. */
#include "globals.h"

#define MOST_FUNCTIONS 256

static __always_inline void function_write(struct seq_file *out, struct bpf_prog *function,
                                           __u64 loaded)
{
    struct bpf_function code = {.start = (__u64)BPF_CORE_READ(function, bpf_func),
                                .size = BPF_CORE_READ(function, jited_len),
                                .loaded = loaded};

    BPF_CORE_READ_STR_INTO(&code.name, function, aux, ksym.name);
    bpf_seq_write(out, &code, sizeof(code));
}

SEC("iter/bpf_prog")
int aggprof_programs(struct bpf_iter__bpf_prog *context)
{
    struct seq_file *out = context->meta->seq;
    struct bpf_prog *program = context->prog;

    if (!program)
        return 0;
    struct bpf_prog **functions = BPF_CORE_READ(program, aux, func);
    const __u32 count = BPF_CORE_READ(program, aux, func_cnt);
    const __u64 loaded = BPF_CORE_READ(program, aux, load_time);

    /* One that has several functions is itself the first of them. */
    function_write(out, program, loaded);
    for (__u32 i = 1; i < count && i < MOST_FUNCTIONS; i++) {
        struct bpf_prog *function = NULL;

        bpf_probe_read_kernel(&function, sizeof(void *), functions + i);
        function_write(out, function, loaded);
    }
    return 0;
}
