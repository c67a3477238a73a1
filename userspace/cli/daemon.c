#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "cli/options.h"
#include "collector/pinned.h"
#include "collector/systemd.h"

#include <signal.h>

/*
 * The next multiple of `window` on the wall clock, as a monotonic time, so that setting the clock
 * cannot put off a cut. One that is only a moment away is passed over: it was the one just made.
 */
static int64_t next_cut(int64_t window)
{
    const int64_t left = window - time_now(CLOCK_REALTIME) % window;

    return time_now(CLOCK_MONOTONIC) + left + (left < MIN(window / 10, SECOND) ? window : 0);
}

static void daemon_serve(struct loop *loop, struct sink sink, int64_t window)
{
    int64_t cut = next_cut(window);
    bool failing = false;

    for (;;) {
        g_autoptr(GError) error = NULL;
        struct signalfd_siginfo signal;
        const int64_t notice = systemd_next_notice();
        const enum wake wake = loop_wait(loop, MIN(cut, notice), -1, &signal);

        systemd_notify("WATCHDOG=1");
        if (wake == WAKE_DEADLINE && notice < cut)
            continue;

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
    g_autoptr(pin_t) pin = NULL;

    if (!pinned_prepare(arguments, MINUTE, error) ||
        (arguments->pin && !(pin = pin_open(arguments->pin, PIN_CREATE, error))))
        return false;
    g_autoptr(writer_t) writer = writer_open(arguments, true, error);
    g_autoptr(loop_t) loop = writer && (!pin || pinned_make_way(arguments, pin, writer, error))
                                 ? loop_start(arguments, pin, writer_privileges(writer), error)
                                 : NULL;

    if (!loop)
        return false;
    systemd_notify("READY=1");
    daemon_serve(loop, writer_sink(writer), arguments->request.window);
    systemd_notify("STOPPING=1");
    return loop_cut(loop, writer_sink(writer), INT64_MAX, error);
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
        {"pin", 0, "DIR", option_text, SLOT(pin),
         .help = "Take up or create a pinned capture, which counts on while the daemon is down, "
                 "until aggprof stop"},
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
    .groups = {&daemon_options, &capture_options, &cache_options, &store_options, &metrics_options},
    .config = CONFIG_ALWAYS,
    .run = daemon_run,
};
