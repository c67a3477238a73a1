#include "collector/signals.h"
#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

int signals_open(GError **error)
{
    struct sigaction hangup;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);
    sigaddset(&wanted, SIGUSR1);
    /* A blocked signal arrives even if it is ignored, which would defeat nohup. */
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
        sigaddset(&wanted, SIGHUP);
    sigprocmask(SIG_BLOCK, &wanted, NULL);

    /* Children must be left for us to reap, and a failed write is an error like any other. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    const int fd = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        (void)fail(error, "cannot watch for signals: %s", g_strerror(errno));
    return fd;
}
