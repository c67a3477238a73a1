#include "symbols/child.h"
#include "base/files.h"
#include "symbols/binary.h"
#include "symbols/kallsyms.h"
#include "symbols/sandbox.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OUTCOME_FAILED 2

struct image {
    int fd;
    void *memory;
    struct stat status;
};

/* Not glibc's fstat, which uses a system call that also takes paths and so is refused. */
static bool image_status(int fd, struct stat *status)
{
    return !syscall(SYS_fstat, fd, status);
}

/* Takes over `place`, an O_PATH descriptor. A device or a pipe left there is never opened. */
static bool image_open(int place, const struct sighting *sighting, const struct verifier *verifier,
                       struct image *image)
{
    auto_close int owned = place;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", owned);

    if (!image_status(owned, &image->status) || !S_ISREG(image->status.st_mode))
        return false;
    auto_close int fd = open(link, O_RDONLY | O_NONBLOCK);
    if (!image_status(fd, &image->status))
        return false;
    /* The verifier looks only at executable mappings, as the sampler does. */
    image->memory = mmap(NULL, image->status.st_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (image->memory == MAP_FAILED)
        return false;
    if (!verifier->confirms(verifier->fd, image->memory, sighting) ||
        mprotect(image->memory, image->status.st_size, PROT_READ)) {
        munmap(image->memory, image->status.st_size);
        return false;
    }
    image->fd = g_steal_fd(&fd);
    return true;
}

/* The kernel's path had no links in it, so any link there now was put there since. */
static int place_under(const char *root, const char *path)
{
    const struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
    auto_close int directory = open(root, O_PATH | O_DIRECTORY);

    return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

/* Through the process's own mapping if it is still there; else by path, as it or we see that. */
static bool image_find(const struct sighting *sighting, const struct verifier *verifier,
                       struct image *image)
{
    g_autofree char *mapping = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
                                               sighting->pid, sighting->start, sighting->end);
    g_autofree char *root = g_strdup_printf("/proc/%u/root", sighting->pid);

    return image_open(open(mapping, O_PATH), sighting, verifier, image) ||
           image_open(place_under(root, sighting->path), sighting, verifier, image) ||
           image_open(place_under("/", sighting->path), sighting, verifier, image);
}

static void child_confine(const struct verifier *verifier)
{
    close(verifier->fd);
    if (!sandbox_enter())
        _exit(OUTCOME_FAILED);
}

static bool file_read(struct builder *builder, const struct sighting *sighting,
                      const struct verifier *verifier)
{
    struct image image;
    struct stat after;

    if (!image_find(sighting, verifier, &image))
        return false;
    child_confine(verifier);
    binary_read(builder, image.memory, image.status.st_size);
    return image_status(image.fd, &after) && after.st_size == image.status.st_size &&
           !memcmp(&after.st_mtim, &image.status.st_mtim, sizeof(after.st_mtim));
}

/* Every 64-bit process has the same vDSO, so ours will do. Its section headers come last. */
static bool vdso_read(struct builder *builder, G_GNUC_UNUSED const struct sighting *sighting,
                      const struct verifier *verifier)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    child_confine(verifier);
    if (header)
        binary_read(builder, header,
                    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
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
