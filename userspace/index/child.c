#include "index/child.h"
#include "base/children.h"
#include "base/files.h"
#include "elf/kallsyms.h"
#include "elf/perf_map.h"
#include "hash.h"
#include "host/host.h"
#include "index/locate.h"
#include "index/sandbox.h"

#include <elf.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CPU_SECONDS 30

/* An index is built in memory, so it is far smaller than that. */
static void child_confine(const struct index_request *request, const struct file_matcher *matcher)
{
    close(matcher->fd);
    if (!sandbox_enter(
            (struct sandbox_limits){request->memory / 4 * 3, request->memory / 4, CPU_SECONDS}))
        _exit(OUTCOME_FAILED);
}

/* Opening takes privileges and parsing must have none, so a child of our own reads the link. */
static void debug_link_find(struct image image, const struct index_request *request,
                            const struct file_matcher *matcher, struct debug_link *debug_link)
{
    struct debug_link *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t reader = shared == MAP_FAILED ? -1 : fork();

    if (!reader) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        child_confine(request, matcher);
        binary_read_debug_link(image, shared);
        _exit(0);
    }
    *debug_link =
        reader > 0 && waitpid(reader, NULL, 0) == reader ? *shared : (struct debug_link){0};
}

static enum outcome file_read(struct builder *builder, const struct index_request *request,
                              const struct file_matcher *matcher)
{
    struct opened file, debug_files[DEBUG_CANDIDATES];
    struct debug_link debug_link;
    const struct opened *debug = NULL;

    if (!locate_file(&request->sampled, matcher, &file))
        return OUTCOME_MISSING;
    debug_link_find(file.image, request, matcher, &debug_link);
    const int candidates = locate_debug_files(&request->sampled, &file, &debug_link, debug_files);

    uint64_t bytes = file.image.size;

    for (int i = 0; i < candidates; i++)
        bytes = MAX(bytes, file.image.size + debug_files[i].image.size);
    /* libelf does not say when it runs out of memory, so a large file is not tried with little. */
    if (request->can_have_more && bytes > request->memory / 2)
        return OUTCOME_NEEDS_MEMORY;
    child_confine(request, matcher);
    builder_set_stamp(builder, request->stamp);
    for (int i = 0; i < candidates && !debug; i++)
        if (binary_owns_debug_file(file.image, debug_files[i].image))
            debug = &debug_files[i];
    binary_read(builder, file.image, debug ? debug->image : (struct image){0});
    return opened_is_unchanged(&file) && (!debug || opened_is_unchanged(debug)) ? OUTCOME_INDEXED
                                                                                : OUTCOME_FAILED;
}

static enum outcome map_read(struct builder *builder, const struct index_request *request,
                             const struct file_matcher *matcher)
{
    struct opened map;

    if (!locate_jit_map(&request->sampled, &map))
        return OUTCOME_MISSING;
    const uint64_t stamp =
        hash_mix(map.status.st_size, map.status.st_mtime * SECOND + map.status.st_mtim.tv_nsec);

    if (stamp == request->stamp)
        return OUTCOME_UNCHANGED;
    child_confine(request, matcher);
    builder_set_stamp(builder, stamp);
    perf_map_read(builder, map.image);
    return OUTCOME_INDEXED;
}

/* Every 64-bit process has the same vDSO, so ours will do. Its section headers come last. */
static enum outcome vdso_read(struct builder *builder, const struct index_request *request,
                              const struct file_matcher *matcher)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    child_confine(request, matcher);
    if (!header)
        return OUTCOME_FAILED;
    binary_read(
        builder,
        (struct image){header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize},
        (struct image){0});
    return OUTCOME_INDEXED;
}

static enum outcome kernel_read(struct builder *builder, const struct index_request *request,
                                const struct file_matcher *matcher)
{
    FILE *kallsyms = fopen(KALLSYMS_PATH, "r");

    kallsyms_read_build_id(builder);
    child_confine(request, matcher);
    return kallsyms && kallsyms_read(builder, kallsyms) ? OUTCOME_INDEXED : OUTCOME_FAILED;
}

pid_t child_start(const struct index_request *request, const struct file_matcher *matcher,
                  int output)
{
    static enum outcome (*const readers[])(struct builder *, const struct index_request *,
                                           const struct file_matcher *) = {
        [SUBJECT_FILE] = file_read,
        [SUBJECT_JIT] = map_read,
        [SUBJECT_VDSO] = vdso_read,
        [SUBJECT_KERNEL] = kernel_read};
    const pid_t child = child_fork("aggprof-index", matcher->fd, output);

    if (child)
        return child;
    struct builder *builder = builder_new();
    const enum outcome outcome = readers[request->subject](builder, request, matcher);

    if (outcome != OUTCOME_INDEXED)
        _exit(outcome);
    GBytes *index = builder_finish(builder, request->sampled.id);
    _exit(file_write_all(output, g_bytes_get_data(index, NULL), g_bytes_get_size(index))
              ? OUTCOME_INDEXED
              : OUTCOME_FAILED);
}
