#include "cli/output.h"
#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "host/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

struct output {
    const char *path;
    char *folder, *name;
    int device;    /* or a pipe, or what a link leads to; -1 if a file is to be replaced */
    FILE *pending; /* in a file that no directory has, so that nothing is left after a kill */
    struct file_attributes attributes;
};

static struct file_attributes attributes_for_user(void)
{
    const char *user = g_getenv("SUDO_UID"), *group = g_getenv("SUDO_GID");
    const mode_t mask = umask(0);
    int64_t uid = 0, gid = 0;

    umask(mask);
    const bool sudo = !getuid() && user && group &&
                      number_parse(user, 0, UINT32_MAX - 1, &uid, NULL) &&
                      number_parse(group, 0, UINT32_MAX - 1, &gid, NULL);
    return (struct file_attributes){0666 & ~mask, .durable = true, .give = sudo, uid, gid};
}

static bool output_fail(const struct output *output, const char *reason, GError **error)
{
    return fail(error, "cannot write %s: %s; choose another place with -o", output->path, reason);
}

/* Someone else's link could lead root anywhere. Our own or root's, such as /dev/stdout, is meant.
 */
static bool output_prepare(struct output *output, GError **error)
{
    struct stat status;

    if (!lstat(output->path, &status) && !S_ISREG(status.st_mode)) {
        if (S_ISBLK(status.st_mode))
            return output_fail(output, "it is a disk", error);
        if (status.st_uid && status.st_uid != geteuid() && !S_ISCHR(status.st_mode) &&
            !S_ISDIR(status.st_mode))
            return output_fail(output, "it is another user's link or pipe", error);
        output->device =
            open(output->path, O_WRONLY | O_CLOEXEC | (S_ISLNK(status.st_mode) ? 0 : O_NOFOLLOW));
        return output->device >= 0 || output_fail(output, g_strerror(errno), error);
    }
    auto_close int directory = directory_open_writable(output->folder, 0);

    return directory >= 0 || output_fail(output, directory_problem(errno), error);
}

struct output *output_open(const char *path, GError **error)
{
    g_autoptr(output_t) output = g_new(struct output, 1);

    *output = (struct output){path, g_path_get_dirname(path), g_path_get_basename(path), -1,
                              NULL, attributes_for_user()};
    if (!output_prepare(output, error))
        return NULL;
    signal(SIGXFSZ, SIG_IGN);
    output->pending = fdopen(memfd_create("output", MFD_CLOEXEC), "w");
    if (output->pending)
        return g_steal_pointer(&output);
    output_fail(output, g_strerror(errno), error);
    return NULL;
}

void output_close(struct output *output)
{
    descriptor_close(&output->device);
    g_clear_pointer(&output->pending, fclose);
    g_free(output->folder);
    g_free(output->name);
    g_free(output);
}

uint64_t output_privileges(const struct output *output)
{
    if (output->device >= 0)
        return 0;
    return privileges_for_directory(output->folder) |
           (output->attributes.give ? PRIVILEGE(CAP_CHOWN) : 0);
}

FILE *output_stream(const struct output *output)
{
    return output->pending;
}

static bool device_write(int device, int content)
{
    struct stat status;

    /* Through a link it may be a plain file, whose old content stays until there is new. */
    if (!fstat(device, &status) && S_ISREG(status.st_mode) && ftruncate(device, 0))
        return false;
    return file_copy_all(device, content);
}

/* The folder is opened anew, as it may have been moved or removed during a long recording. */
static bool file_write(const struct output *output, int content)
{
    auto_close int directory = directory_open(output->folder, 0755);

    return directory >= 0 &&
           file_replace_from(directory, output->name, content, &output->attributes);
}

bool output_commit(struct output *output, GError **error)
{
    const int content = fileno(output->pending);

    if (fflush(output->pending) || ferror(output->pending))
        return output_fail(output, g_strerror(errno), error);
    if (output->device >= 0 ? device_write(output->device, content) : file_write(output, content))
        return true;
    return output_fail(output, directory_problem(errno), error);
}

void output_attach(struct report *report, FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    struct winsize size = {0};
    const bool terminal = !ioctl(fileno(stream), TIOCGWINSZ, &size);

    report->out = stream;
    report->width = size.ws_col;
    report->colour =
        terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
