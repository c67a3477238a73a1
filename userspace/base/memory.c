#include "base/memory.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Every way that GLib has of giving up ends in abort, with errno as the allocator left it. */
static void abort_handle(G_GNUC_UNUSED int number)
{
    static const char message[] = "aggprof: out of memory: ask for less, such as a shorter range "
                                  "or fewer keys, or raise the limit on memory\n";

    if (errno != ENOMEM) /* NOLINT(bugprone-signal-handler): errno is only a thread's variable */
        return;
    (void)!write(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(STATUS_FAILED);
}

static void log_handle(const char *domain, GLogLevelFlags level, const char *message, void *context)
{
    if (strstr(message, "failed to allocate"))
        memory_exhausted();
    g_log_default_handler(domain, level, message, context);
}

void memory_guard(void)
{
    signal(SIGABRT, abort_handle);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, log_handle, NULL);
}

void memory_exhausted(void)
{
    struct sigaction action;

    /* In the sandbox, signals can be neither asked about nor raised. */
    errno = ENOMEM;
    if (!sigaction(SIGABRT, NULL, &action))
        abort();
    _exit(MEMORY_CHILD_STATUS);
}
