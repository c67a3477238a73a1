#include "collector/pid_watch.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

struct pid_watch {
    GArray *pidfds;
};

static void pidfd_close(void *fd)
{
    descriptor_close(fd);
}

static bool pid_watch_add(struct pid_watch *watch, int32_t pid, GError **error)
{
    const int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    const int cause = errno;

    if (fd >= 0) {
        g_array_append_val(watch->pidfds, fd);
        return true;
    }
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    const int process = (int)file_field(path, "Tgid:");
    if (process && process != pid)
        return fail(error,
                    "cannot profile PID %d: it is a thread of process %d; give that PID, with "
                    "--per-thread",
                    pid, process);
    return fail(error, "cannot profile PID %d: %s; check it with ps", pid, g_strerror(cause));
}

struct pid_watch *pid_watch_open(const int32_t *pids, guint count, GError **error)
{
    g_autoptr(pid_watch_t) watch = g_new(struct pid_watch, 1);

    watch->pidfds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(watch->pidfds, pidfd_close);
    for (guint i = 0; i < count; i++)
        if (!pid_watch_add(watch, pids[i], error))
            return NULL;
    return g_steal_pointer(&watch);
}

void pid_watch_close(struct pid_watch *watch)
{
    g_array_unref(watch->pidfds);
    g_free(watch);
}

/* All must end, so it is enough to watch one at a time. */
int pid_watch_fd(const struct pid_watch *watch)
{
    return watch->pidfds->len ? g_array_index(watch->pidfds, int, watch->pidfds->len - 1) : -1;
}

bool pid_watch_all_ended(struct pid_watch *watch)
{
    while (watch->pidfds->len && poll(&(struct pollfd){pid_watch_fd(watch), POLLIN, 0}, 1, 0) > 0)
        g_array_set_size(watch->pidfds, watch->pidfds->len - 1);
    return !watch->pidfds->len;
}
