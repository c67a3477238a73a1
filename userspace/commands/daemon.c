#include "base/error.h"
#include "base/units.h"
#include "base/when.h"
#include "capture/privileges.h"
#include "commands/loop.h"
#include "commands/options.h"
#include "commands/watch.h"

#include <signal.h>

#define DEFAULT_FREQUENCY 49

static bool store_take(void *store, const struct summary *summary, GError **error)
{
    if (!store_write(store, summary, error))
        return false;
    store_compact_aside(store);
    return true;
}

/*
 * The next multiple of `window` on the wall clock, as a monotonic time, so that setting the clock
 * cannot put off a cut. One that is only a moment away is passed over: it was the one just made.
 */
static int64_t next_cut(int64_t window)
{
    const int64_t left = window - when_now(CLOCK_REALTIME) % window;

    return when_now(CLOCK_MONOTONIC) + left + (left < MIN(window / 10, SECOND) ? window : 0);
}

static void daemon_serve(struct loop *loop, struct sink sink, int64_t window)
{
    int64_t cut = next_cut(window);
    bool failing = false;

    for (;;) {
        g_autoptr(GError) error = NULL;
        struct signalfd_siginfo signal;
        const enum wake wake = loop_wait(loop, cut, -1, &signal);

        if (wake == WAKE_SIGNAL && signal.ssi_signo != SIGUSR1)
            return;
        if (wake == WAKE_DEADLINE)
            cut = next_cut(window);
        const bool written = loop_cut(loop, sink, cut - window / 10, &error);
        if (!written && !failing)
            error_say("%s. Counting goes on, and each cut will try again", error->message);
        if (written && failing)
            error_say("writing works again");
        failing = !written;
    }
}

static bool daemon_work(struct arguments *arguments, GError **error)
{
    struct request *request = &arguments->request;

    if (!loop_prepare(arguments, DEFAULT_FREQUENCY, error) || !privileges_suffice(error))
        return false;
    request->share_young = !request->pids->len && !request->cgroups->len;

    g_autoptr(watch_t) exist =
        watch_open((const int32_t *)request->pids->data, request->pids->len, error);
    g_autoptr(store_t) store = exist ? store_open(&arguments->store, error) : NULL;
    if (!store)
        return false;
    g_autoptr(loop_t) loop =
        loop_start(arguments, privileges_for_directory(arguments->store.directory), error);
    if (!loop)
        return false;

    const struct sink sink = {store_take, store};
    daemon_serve(loop, sink, request->window);
    return loop_finish(loop, sink, error);
}

static int daemon_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;

    return daemon_work(arguments, &error) ? STATUS_DONE : error_report(error);
}

static const struct option_group daemon_options = {
    "Options",
    (const struct option_spec[]){
        {"window", 0, "DURATION", option_duration, SLOT(request.window), 10 * MILLISECOND, DAY,
         "Time covered by each summary (default 60s)"},
        {0},
    },
};

const struct command daemon_command = {
    .name = "daemon",
    .summary = "Capture continuously, into rolling summaries",
    .usage = "[OPTION...]",
    .details = "Stay in the foreground and write one summary per window to the store, cut on the "
               "clock's multiples of the window. SIGUSR1 cuts now. SIGINT and SIGTERM write the "
               "last window and exit.",
    .examples =
        "  sudo aggprof daemon\n"
        "  sudo aggprof daemon --window 10s --max-size 200M --max-age 7d\n"
        "  sudo aggprof daemon --cgroup /system.slice/redis-server.service --dir /srv/prof\n",
    .groups = {&daemon_options, &capture_options, &store_options},
    .run = daemon_run,
};
