#include "index/locate.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the end of the name. */
#define STAT_START_WORD 20
/* Start times and files' times go by the tick. */
#define CLOCK_SLACK (20 * MILLISECOND)

/* Not glibc's fstat, which uses a system call that also takes paths and so is refused. */
static bool status_of(int fd, struct stat *status)
{
    return !syscall(SYS_fstat, fd, status);
}

bool opened_is_unchanged(const struct opened *opened)
{
    struct stat now;

    return status_of(opened->fd, &now) && now.st_size == opened->status.st_size &&
           !memcmp(&now.st_mtim, &opened->status.st_mtim, sizeof(now.st_mtim));
}

/* Takes over `place`, an O_PATH descriptor. A device or a pipe left there is never opened. */
static bool place_open(int place, int protection, struct opened *out)
{
    auto_close int owned = place;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", owned);

    if (!status_of(owned, &out->status) || !S_ISREG(out->status.st_mode))
        return false;
    out->fd = open(link, O_RDONLY | O_NONBLOCK);
    if (!status_of(out->fd, &out->status))
        return false;
    out->image = (struct image){
        mmap(NULL, out->status.st_size, protection, MAP_PRIVATE, out->fd, 0), out->status.st_size};
    return out->image.memory != MAP_FAILED;
}

/* A file that is turned down is left open and mapped, as the child is about to end anyway. */
static bool place_is_sampled(int place, const struct sampled_file *sampled,
                             const struct file_matcher *matcher, struct opened *out)
{
    /* The verifier looks only at executable mappings, as the sampler does. */
    return place_open(place, PROT_READ | PROT_EXEC, out) &&
           matcher->matches(matcher->fd, out->image.memory, sampled) &&
           !mprotect((void *)out->image.memory, out->image.size, PROT_READ);
}

/* In the process's own root if `pid` is not 0, else in ours. Links cannot lead out of it. */
static int place_find(uint32_t pid, const char *path, uint64_t restrictions)
{
    const struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_IN_ROOT | restrictions};
    g_autofree char *root = pid ? g_strdup_printf("/proc/%u/root", pid) : g_strdup("/");
    auto_close int directory = open(root, O_PATH | O_DIRECTORY);

    return (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
}

/* The kernel's path had no links in it, so any link there now was put there since. */
bool locate_file(const struct sampled_file *sampled, const struct file_matcher *matcher,
                 struct opened *out)
{
    g_autofree char *mapping = g_strdup_printf("/proc/%u/map_files/%llx-%llx", sampled->pid,
                                               sampled->file.start, sampled->file.end);
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", sampled->pid);

    return place_is_sampled(open(mapping, O_PATH), sampled, matcher, out) ||
           place_is_sampled(place_find(sampled->pid, sampled->path, RESOLVE_NO_SYMLINKS), sampled,
                            matcher, out) ||
           place_is_sampled(place_find(0, sampled->path, RESOLVE_NO_SYMLINKS), sampled, matcher,
                            out) ||
           place_is_sampled(open(program, O_PATH), sampled, matcher, out);
}

bool locate_path(const char *path, struct opened *out)
{
    return place_open(open(path, O_PATH), PROT_READ | PROT_WRITE, out);
}

/* When the process with that PID started, in nanoseconds since boot; -1 if there is none. */
static int64_t process_start(uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/stat", pid);
    g_autofree char *text = file_text(path);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) words = g_strsplit(name_end ? name_end : "", " ", -1);

    if (g_strv_length(words) <= STAT_START_WORD)
        return -1;
    return g_ascii_strtoll(words[STAT_START_WORD], NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
}

/* Anyone can write to /tmp, and a map can be left there by an earlier process with the same PID. */
bool locate_jit_map(const struct sampled_file *sampled, struct opened *out)
{
    const struct process_origin *process = &sampled->process;
    g_autofree char *name = g_strdup_printf("perf-%u.map", process->own_pid);
    auto_close int directory = place_find(sampled->pid, "/tmp", RESOLVE_NO_MAGICLINKS);
    const int64_t started = process_start(sampled->pid);
    const int64_t boot = time_now(CLOCK_REALTIME) - time_now(CLOCK_BOOTTIME);

    if (started >= 0 && ABS(started - (int64_t)process->started) > CLOCK_SLACK)
        return false;
    if (directory < 0 && process->own_pid == sampled->pid)
        directory = open("/tmp", O_PATH);
    return place_open(openat(directory, name, O_PATH | O_NOFOLLOW), PROT_READ, out) &&
           (!out->status.st_uid || out->status.st_uid == process->user) &&
           out->status.st_nlink == 1 &&
           out->status.st_mtime * SECOND + out->status.st_mtim.tv_nsec + CLOCK_SLACK >=
               boot + (int64_t)process->started;
}

/* Where debuggers look. The link came out of the sandbox, so it must prove to be a mere name. */
static GPtrArray *debug_paths(const char *path, const struct debug_link *debug_link)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *id = g_strndup(debug_link->build_id, sizeof(debug_link->build_id));
    g_autofree char *link = g_strndup(debug_link->link, sizeof(debug_link->link));
    g_autofree char *directory = g_path_get_dirname(path);

    if (strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")])
        g_ptr_array_add(paths,
                        g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2));
    if (*link && !strchr(link, '/')) {
        g_ptr_array_add(paths, g_build_filename(directory, link, NULL));
        g_ptr_array_add(paths, g_build_filename(directory, ".debug", link, NULL));
        g_ptr_array_add(paths, g_build_filename(DEBUG_DIRECTORY, directory, link, NULL));
    }
    return paths;
}

/* An index serves every user of a file, so only its owner or root may supply its names. */
int locate_debug_files(const struct sampled_file *sampled, const struct opened *file,
                       const struct debug_link *debug_link, struct opened *out)
{
    g_autoptr(GPtrArray) paths = debug_paths(sampled->path, debug_link);
    const uint32_t roots[] = {sampled->pid, 0};
    int found = 0;

    for (size_t root = 0; root < G_N_ELEMENTS(roots); root++)
        for (guint i = 0; i < paths->len && found < DEBUG_CANDIDATES; i++)
            if (place_open(place_find(roots[root], paths->pdata[i], RESOLVE_NO_MAGICLINKS),
                           PROT_READ, &out[found]))
                found +=
                    !out[found].status.st_uid || out[found].status.st_uid == file->status.st_uid;
    return found;
}
