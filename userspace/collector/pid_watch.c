#include "collector/pid_watch.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

struct watch {
    GArray *pidfds;
};

static void pidfd_close(void *fd)
{
    descriptor_close(fd);
}

static bool watch_add(struct watch *watch, int32_t pid, GError **error)
{
    const int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    const int cause = errno;

    if (fd >= 0) {
        g_array_append_val(watch->pidfds, fd);
        return true;
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    const int process = (int)file_field(path, "Tgid");
    if (process && process != pid)
        return fail(error,
                    "cannot profile PID %d: it is a thread of process %d; give that PID, with "
                    "--per-thread",
                    pid, process);
    return fail(error, "cannot profile PID %d: %s; check it with ps", pid, g_strerror(cause));
}

struct watch *watch_open(const int32_t *pids, guint count, GError **error)
{
    g_autoptr(watch_t) watch = g_new(struct watch, 1);

    watch->pidfds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(watch->pidfds, pidfd_close);
    for (guint i = 0; i < count; i++)
        if (!watch_add(watch, pids[i], error))
            return NULL;
    return g_steal_pointer(&watch);
}

void watch_close(struct watch *watch)
{
    g_array_unref(watch->pidfds);
    g_free(watch);
}

/* All must end, so it is enough to watch one at a time. */
int watch_fd(const struct watch *watch)
{
    return watch->pidfds->len ? g_array_index(watch->pidfds, int, watch->pidfds->len - 1) : -1;
}

bool watch_all_ended(struct watch *watch)
{
    while (watch->pidfds->len && poll(&(struct pollfd){watch_fd(watch), POLLIN, 0}, 1, 0) > 0)
        g_array_set_size(watch->pidfds, watch->pidfds->len - 1);
    return !watch->pidfds->len;
}
