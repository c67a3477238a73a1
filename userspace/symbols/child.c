#include "symbols/child.h"
#include "base/files.h"
#include "symbols/kallsyms.h"
#include "symbols/locate.h"
#include "symbols/sandbox.h"

#include <elf.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTCOME_FAILED 2

static void child_confine(const struct verifier *verifier)
{
    close(verifier->fd);
    if (!sandbox_enter())
        _exit(OUTCOME_FAILED);
}

/* Opening takes privileges and parsing must have none, so a child of our own reads the clues. */
static void clues_find(struct image image, const struct verifier *verifier,
                       struct debug_clues *clues)
{
    struct debug_clues *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t reader = shared == MAP_FAILED ? -1 : fork();

    if (!reader) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        child_confine(verifier);
        binary_find_clues(image, shared);
        _exit(0);
    }
    *clues = reader > 0 && waitpid(reader, NULL, 0) == reader ? *shared : (struct debug_clues){0};
}

static bool file_read(struct builder *builder, const struct sighting *sighting,
                      const struct verifier *verifier)
{
    struct opened file, debug_files[DEBUG_CANDIDATES];
    struct debug_clues clues;

    if (!locate_file(sighting, verifier, &file))
        return false;
    clues_find(file.image, verifier, &clues);
    const int candidates = locate_debug_files(sighting, &file, &clues, debug_files);
    child_confine(verifier);
    binary_read(builder, file.image);
    for (int i = 0; i < candidates; i++)
        if (binary_read_debug(builder, file.image, debug_files[i].image))
            return opened_is_unchanged(&file) && opened_is_unchanged(&debug_files[i]);
    return opened_is_unchanged(&file);
}

/* Every 64-bit process has the same vDSO, so ours will do. Its section headers come last. */
static bool vdso_read(struct builder *builder, G_GNUC_UNUSED const struct sighting *sighting,
                      const struct verifier *verifier)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    child_confine(verifier);
    if (header)
        binary_read(builder, (struct image){header, header->e_shoff + (size_t)header->e_shnum *
                                                                          header->e_shentsize});
    return header;
}

static bool kernel_read(struct builder *builder, G_GNUC_UNUSED const struct sighting *sighting,
                        const struct verifier *verifier)
{
    FILE *kallsyms = fopen(KALLSYMS_PATH, "r");

    child_confine(verifier);
    return kallsyms && kallsyms_read(builder, kallsyms);
}

/* A child that hangs must not keep programs attached, the store locked or a pipe open. */
static void descriptors_close_except(int first, int second)
{
    const int low = MIN(first, second), high = MAX(first, second);

    if (low > 0)
        close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
}

pid_t child_start(enum subject subject, const struct sighting *sighting,
                  const struct verifier *verifier, int output)
{
    static bool (*const readers[])(struct builder *, const struct sighting *,
                                   const struct verifier *) = {
        [SUBJECT_FILE] = file_read, [SUBJECT_VDSO] = vdso_read, [SUBJECT_KERNEL] = kernel_read};
    const pid_t parent = getpid();
    const pid_t child = fork();

    if (child)
        return child;
    descriptors_close_except(verifier->fd, output);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        _exit(OUTCOME_FAILED);
    prctl(PR_SET_NAME, "aggprof-index");

    struct builder *builder = builder_new();
    if (!readers[subject](builder, sighting, verifier))
        _exit(OUTCOME_NOT_FOUND);
    GBytes *index = builder_finish(builder, sighting->id);
    _exit(file_write_all(output, g_bytes_get_data(index, NULL), g_bytes_get_size(index))
              ? OUTCOME_INDEXED
              : OUTCOME_FAILED);
}
