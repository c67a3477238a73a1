#include "capture/skeleton.h"

#include "host/host.h"
#include "kfuncs.h"

#include <bpf/btf.h>

static const char *const call_names[KERNEL_CALLS] = {
    [CALL_RDONLY_CAST] = "bpf_rdonly_cast", [CALL_GET_KMEM_CACHE] = "bpf_get_kmem_cache"};

/* A call that stays as it is must be in code that this kernel's verifier finds to be dead. */
static void calls_bind(char *image, size_t size)
{
    struct btf *btf = btf__parse_raw(BTF_PATH);

    for (int call = 0; btf && call < KERNEL_CALLS; call++) {
        const struct bpf_insn unbound = {.code = BPF_JMP | BPF_CALL, .imm = CALL_PLACEHOLDER(call)};
        const struct bpf_insn bound = {
            .code = BPF_JMP | BPF_CALL,
            .src_reg = BPF_PSEUDO_KFUNC_CALL,
            .imm = btf__find_by_name_kind(btf, call_names[call], BTF_KIND_FUNC)};

        for (char *at = image;
             bound.imm > 0 && (at = memmem(at, image + size - at, &unbound, sizeof(unbound)));)
            memcpy(at, &bound, sizeof(bound));
    }
    btf__free(btf);
}

struct programs *object_open(void **image)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = BTF_PATH);
    struct programs *programs = g_new0(struct programs, 1);
    int result = programs__create_skeleton(programs);

    if (!result) {
        struct bpf_object_skeleton *skeleton = programs->skeleton;

        skeleton->data = *image = g_memdup2(skeleton->data, skeleton->data_sz);
        calls_bind(*image, skeleton->data_sz);
        result = bpf_object__open_skeleton(skeleton, &options);
    }
    if (!result)
        return programs;
    programs__destroy(programs);
    errno = -result;
    return NULL;
}
