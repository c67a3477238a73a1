#include "base/error.h"
#include "capture/description.h"
#include "cli/options.h"
#include "collector/pinned.h"

/* It takes no lock for this, so that it does not matter whether a collector is at work. */
static bool start_is_repeated(const struct arguments *arguments, const struct pin *pin,
                              GError **error)
{
    g_autoptr(capture_t) capture = pin_state(pin) == PIN_CURRENT ? capture_adopt(pin, error) : NULL;

    if (!capture && *error)
        return false;
    return (capture &&
            capture_description(capture)->fingerprint == arguments->request.fingerprint) ||
           fail(error,
                "cannot start a capture in %s: one %s is running there; end it with aggprof "
                "stop, or choose another place with --pin",
                pin_path(pin), capture ? "with other options" : "of another version of aggprof");
}

static bool start_work(struct arguments *arguments, GError **error)
{
    arguments->request.unattended = arguments->request.by_hand = true;
    if (!pinned_prepare(arguments, DEFAULT_INTERVAL, error))
        return false;
    g_autoptr(pin_t) seen = pin_open(pinned_path(arguments), PIN_LOOK, error);

    if (seen && pin_state(seen) != PIN_EMPTY)
        return start_is_repeated(arguments, seen, error);
    g_autoptr(pin_t) pin = seen ? pin_open(pinned_path(arguments), PIN_CREATE, error) : NULL;

    if (pin && pin_state(pin) != PIN_EMPTY)
        return start_is_repeated(arguments, pin, error);
    g_autoptr(loop_t) loop = pin ? loop_start(arguments, pin, 0, error) : NULL;

    return loop;
}

static int start_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;

    return start_work(arguments, &error) ? STATUS_DONE : error_report(error);
}

const struct command start_command = {
    .name = "start",
    .summary = "Leave a capture running in the kernel, with no process",
    .usage = "[OPTION...]",
    .details =
        "Attach, pin and exit. The kernel goes on counting until aggprof stop or a reboot, and "
        "aggprof collect writes what it has. Repeating it with the same options does nothing.",
    .examples = "  sudo aggprof start\n"
                "  sudo aggprof start -e cpu,lock,offcpu --window 1m\n",
    .groups = {&pin_options, &interval_options, &capture_options, &cache_options},
    .config = CONFIG_ALWAYS,
    .run = start_run,
};
