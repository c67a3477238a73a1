#include "base/error.h"
#include "cli/capture_options.h"
#include "cli/commands.h"
#include "collector/pinned.h"

struct start_options {
    const char *pin;
    struct capture_options capture;
    struct cache_options cache;
};

static bool start_is_repeated(const struct pin *pin, struct pinned_target target, GError **error)
{
    bool fits;

    if (!pinned_fits(pin, target, &fits, error))
        return false;
    return fits ||
           fail(error,
                "cannot start a capture in %s: one %s is running there; end it with aggprof "
                "stop, or choose another place with --pin",
                pin_path(pin),
                pin_state(pin) == PIN_CURRENT ? "with other options"
                                              : "of another version of aggprof");
}

static bool start_work(struct start_options *options, const struct invocation *invocation,
                       GError **error)
{
    const struct pinned_target target = {&options->capture.request, true,
                                         options_source(invocation, "window")};

    target.request->unattended = target.request->by_hand = true;
    if (!capture_options_complete_continuous(&options->capture, DEFAULT_INTERVAL, error))
        return false;
    /* First without the lock, so that it does not matter whether a collector is at work. */
    g_autoptr(pin_t) seen = pin_open(options->pin, PIN_LOOK, error);

    if (!seen)
        return false;
    if (pin_state(seen) != PIN_EMPTY)
        return start_is_repeated(seen, target, error);
    g_autoptr(pin_t) pin = pin_open(options->pin, PIN_CREATE, error);

    if (!pin)
        return false;
    if (pin_state(pin) != PIN_EMPTY)
        return start_is_repeated(pin, target, error);
    g_autoptr(loop_t) loop = loop_start(target.request, &options->cache, pin, 0, error);

    return loop;
}

static int start_run(void *options, const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return start_work(options, invocation, &error) ? STATUS_DONE : error_report(error);
}

const struct command start_command = {
    .name = "start",
    .summary = "Leave a capture running in the kernel, with no process",
    .usage = "[OPTION...]",
    .examples = "  sudo aggprof start\n"
                "  sudo aggprof start -e cpu,lock,offcpu --window 1m\n",
    .size = sizeof(struct start_options),
    .groups = {{&pin_group, offsetof(struct start_options, pin)},
               {&interval_group, offsetof(struct start_options, capture)},
               {&capture_group, offsetof(struct start_options, capture)},
               {&cache_group, offsetof(struct start_options, cache)}},
    .config = CONFIG_ALWAYS,
    .run = start_run,
};
