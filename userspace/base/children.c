#include "base/children.h"

#include <glib.h>
#include <signal.h>
#include <sys/prctl.h>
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
