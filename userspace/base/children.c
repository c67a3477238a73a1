#include "base/children.h"

#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/times.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t child_fork(const char *name, int first, int second)
{
    const int low = MIN(first, second), high = MAX(first, second);
    const pid_t parent = getpid();
    const pid_t child = fork();

    if (child)
        return child;
    if (low > 0)
        close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        kill(getpid(), SIGKILL);
    prctl(PR_SET_NAME, name);
    return 0;
}

static bool child_await(pid_t child, GError **error)
{
    int status;

    if (child < 0 || waitpid(child, &status, 0) < 0)
        return fail(error, "its child could not be started: %s", g_strerror(errno));
    if (WIFSIGNALED(status))
        return fail(error, "its child ended with the signal '%s'", g_strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == MEMORY_CHILD_STATUS)
        return fail(error, "its child ran out of memory");
    return !status || fail(error, "its child failed");
}

/* One that a file system has left waiting may not even die. */
static bool child_ends_in_time(pid_t child, struct child_deadline *deadline, GError **error)
{
    auto_close int ended = (int)syscall(SYS_pidfd_open, child, 0);

    if (time_poll(&(struct pollfd){ended, POLLIN, 0}, 1, deadline->time) > 0)
        return true;
    kill(child, SIGKILL);
    deadline->late = child;
    return fail(error, "its child took too long");
}

GBytes *child_call(const char *name, GBytes *(*work)(const void *context), const void *context,
                   struct child_deadline *deadline, GError **error)
{
    if (deadline && deadline->late && !waitpid(deadline->late, NULL, WNOHANG)) {
        (void)fail(error, "an earlier child is stuck");
        return NULL;
    }
    if (deadline)
        deadline->late = 0;
    auto_close int output = memfd_create(name, MFD_CLOEXEC);

    signal(SIGCHLD, SIG_DFL); /* or, if our parent ignored it, there would be no status to get */
    const pid_t child = output < 0 ? -1 : child_fork(name, output, output);

    if (!child) {
        GBytes *result = work(context);

        _exit(!result ||
              !file_write_all(output, g_bytes_get_data(result, NULL), g_bytes_get_size(result)));
    }
    if (deadline && child > 0 && !child_ends_in_time(child, deadline, error))
        return NULL;
    if (!child_await(child, error))
        return NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(output, FALSE, error);

    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
