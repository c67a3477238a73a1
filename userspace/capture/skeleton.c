#include "capture/skeleton.h"

#include "capture/verifying.h"
#include "host/host.h"
#include "kfuncs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <unistd.h>

static const char *const kfunc_names[KFUNCS] = {
    [KFUNC_RDONLY_CAST] = "bpf_rdonly_cast", [KFUNC_GET_KMEM_CACHE] = "bpf_get_kmem_cache"};

/*
 * A section's handler is where libbpf lets a program's instructions be changed, once they have been
 * linked. Ours take the place of its own, so they must also say what a program attaches to.
 */
static const struct section {
    const char *name;
    enum bpf_prog_type type;
    enum bpf_attach_type attach_type;
    const char *target_prefix; /* in the kernel's BTF, for what follows the slash */
    enum {
        TARGET_TYPEDEF = BTF_KIND_TYPEDEF,
        TARGET_FUNCTION = BTF_KIND_FUNC
    } target_kind;
    uint32_t flags;
} sections[SKELETON_SECTIONS] = {
    {.name = "perf_event", .type = BPF_PROG_TYPE_PERF_EVENT},
    {.name = "tracepoint", .type = BPF_PROG_TYPE_TRACEPOINT},
    {.name = "raw_tp", .type = BPF_PROG_TYPE_RAW_TRACEPOINT},
    {"tp_btf/", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_", TARGET_TYPEDEF, 0},
    {"iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", TARGET_FUNCTION, 0},
    {"iter.s/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", TARGET_FUNCTION,
     BPF_F_SLEEPABLE},
};

/* A placeholder that stays is in dead code on this kernel, or else the verifier refuses it. */
static int kfuncs_bind(struct bpf_program *program, const struct btf *btf)
{
    const size_t count = bpf_program__insn_cnt(program);
    g_autofree struct bpf_insn *code =
        g_memdup2(bpf_program__insns(program), count * sizeof(*code));

    for (enum kfunc kfunc = 0; kfunc < KFUNCS; kfunc++) {
        int id = 0;

        for (struct bpf_insn *at = code; at < code + count; at++) {
            if (at->code != (BPF_JMP | BPF_CALL) || at->src_reg ||
                at->imm != KFUNC_PLACEHOLDER(kfunc))
                continue;
            id = id ? id : btf__find_by_name_kind(btf, kfunc_names[kfunc], BTF_KIND_FUNC);
            if (id > 0)
                *at = (struct bpf_insn){
                    .code = at->code, .src_reg = BPF_PSEUDO_KFUNC_CALL, .imm = id};
        }
    }
    return bpf_program__set_insns(program, code, count);
}

static int program_prepare(struct bpf_program *program, struct bpf_prog_load_opts *options,
                           long cookie)
{
    const struct skeleton *skeleton = (const struct skeleton *)cookie;
    const struct btf *btf = skeleton->kernel_btf;
    const char *name = bpf_program__section_name(program);

    for (const struct section *each = sections; each < sections + SKELETON_SECTIONS; each++) {
        if (!each->target_prefix || !g_str_has_prefix(name, each->name))
            continue;
        g_autofree char *target = g_strconcat(each->target_prefix, name + strlen(each->name), NULL);
        const int id = btf__find_by_name_kind(btf, target, each->target_kind);

        if (id < 0)
            return -ESRCH;
        options->attach_btf_id = id;
        options->prog_flags |= each->flags;
    }
    const int result = kfuncs_bind(program, btf);
    struct verifying *verifying =
        result || skeleton->logs ? NULL : verifying_start(program, options);

    if (verifying)
        g_hash_table_insert(skeleton->verifying, program, verifying);
    return result;
}

/* libbpf 1.1 frees its list twice if a handler is registered after the last has gone. */
static void *handlers_keep_one(G_GNUC_UNUSED void *nothing)
{
    libbpf_register_prog_handler("unused", BPF_PROG_TYPE_UNSPEC, 0, NULL);
    return NULL;
}

static bool handlers_register(struct skeleton *skeleton)
{
    static GOnce kept = G_ONCE_INIT;
    LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)skeleton,
                .prog_prepare_load_fn = program_prepare);

    g_once(&kept, handlers_keep_one, NULL);
    for (int i = 0; i < SKELETON_SECTIONS; i++) {
        skeleton->handlers[i] = libbpf_register_prog_handler(sections[i].name, sections[i].type,
                                                             sections[i].attach_type, &options);
        if (skeleton->handlers[i] < 0)
            return false;
    }
    return true;
}

static void fd_close(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

struct skeleton *skeleton_open(const struct request *request)
{
    /* With a path of its own, libbpf looks for types in that file alone. */
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = BTF_PATH);
    struct skeleton *skeleton = g_new0(struct skeleton, 1);

    skeleton->request = request;
    skeleton->verifying = g_hash_table_new(NULL, NULL);
    skeleton->fds = g_hash_table_new_full(NULL, NULL, NULL, fd_close);
    skeleton->kernel_btf = btf__parse_raw(BTF_PATH);
    if (skeleton->kernel_btf && handlers_register(skeleton))
        skeleton->programs = programs__open_opts(&options);
    if (skeleton->programs)
        return skeleton;
    const int cause = errno;

    skeleton_close(skeleton);
    errno = cause;
    return NULL;
}

void skeleton_close(struct skeleton *skeleton)
{
    programs__destroy(skeleton->programs);
    for (int i = 0; i < SKELETON_SECTIONS; i++)
        if (skeleton->handlers[i] > 0)
            libbpf_unregister_prog_handler(skeleton->handlers[i]);
    btf__free(skeleton->kernel_btf);
    g_hash_table_unref(skeleton->verifying);
    g_hash_table_unref(skeleton->fds);
    g_free(skeleton);
}

int skeleton_load(struct skeleton *skeleton)
{
    skeleton->programs->rodata->settings = skeleton->settings;
    int result = programs__load(skeleton->programs);
    GHashTableIter each;
    void *program, *verifying;

    g_hash_table_iter_init(&each, skeleton->verifying);
    while (g_hash_table_iter_next(&each, &program, &verifying)) {
        const int fd = verifying_finish(verifying);

        if (fd >= 0)
            g_hash_table_insert(skeleton->fds, program, GINT_TO_POINTER(fd));
        else if (!result)
            result = fd;
    }
    return result;
}

int skeleton_program_fd(const struct skeleton *skeleton, const struct bpf_program *program)
{
    void *fd;

    return g_hash_table_lookup_extended(skeleton->fds, program, NULL, &fd)
               ? GPOINTER_TO_INT(fd)
               : bpf_program__fd(program);
}
