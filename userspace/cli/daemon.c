#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/commands.h"
#include "cli/store_options.h"
#include "collector/pinned.h"
#include "collector/systemd.h"
#include "collector/writer.h"

#include <signal.h>

struct daemon_options {
    const char *pin; /* or NULL */
    struct capture_options capture;
    struct cache_options cache;
    struct writer_options writer;
};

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
            error_say("%s. Counting goes on, and writing is tried again after each window",
                      error->message);
        if (written && failing)
            error_say("writing works again");
        failing = !written;
    }
}

static bool daemon_work(struct daemon_options *options, const struct invocation *invocation,
                        GError **error)
{
    const struct pinned_target target = {&options->capture.request,
                                         options_group_source(invocation, &capture_group),
                                         options_source(invocation, "window")};

    options->writer.store.defaults = true;
    if (!capture_options_complete_continuous(&options->capture, MINUTE, error))
        return false;
    g_autoptr(pin_t) pin = options->pin ? pin_open(options->pin, PIN_CREATE, error) : NULL;

    if (options->pin && !pin)
        return false;
    g_autoptr(writer_t) writer = writer_open(&options->writer, true, error);

    if (!writer)
        return false;
    if (pin && !pinned_end_unless_fits(pin, target, &options->cache, writer_sink(writer), error))
        return false;
    g_autoptr(loop_t) loop =
        loop_start(target.request, &options->cache, pin, writer_privileges(writer), error);

    if (!loop)
        return false;
    writer_begin(writer);
    systemd_notify("READY=1");
    daemon_serve(loop, writer_sink(writer), target.request->window);
    systemd_notify("STOPPING=1");
    return loop_cut(loop, writer_sink(writer), INT64_MAX, error);
}

static int daemon_run(void *options, const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return daemon_work(options, invocation, &error) ? STATUS_DONE : error_report(error);
}

static const struct option_group daemon_group = {
    "daemon",
    .options = (const struct option_spec[]){{"pin", 0, "DIR", .set = option_text}, {0}},
};

const struct command daemon_command = {
    .name = "daemon",
    .summary = "Capture continuously, into rolling summaries",
    .usage = "[OPTION...]",
    .examples =
        "  sudo aggprof daemon\n"
        "  sudo aggprof daemon --window 10s --max-size 200M --max-age 7d\n"
        "  sudo aggprof daemon --cgroup /system.slice/redis-server.service --dir /srv/prof\n",
    .size = sizeof(struct daemon_options),
    .groups = {{&daemon_group, offsetof(struct daemon_options, pin)},
               {&interval_group, offsetof(struct daemon_options, capture)},
               {&capture_group, offsetof(struct daemon_options, capture)},
               {&cache_group, offsetof(struct daemon_options, cache)},
               {&directory_group, offsetof(struct daemon_options, writer.store.directory)},
               {&limits_group, offsetof(struct daemon_options, writer.store.limits)},
               {&metrics_group, offsetof(struct daemon_options, writer.metrics)}},
    .config = CONFIG_ALWAYS,
    .run = daemon_run,
};
