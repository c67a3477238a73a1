#include "base/error.h"
#include "cli/options.h"
#include "collector/pinned.h"
#include "host/privileges.h"

static bool stop_work(struct arguments *arguments, GError **error)
{
    g_autoptr(pin_t) pin =
        privileges_suffice(error) ? pin_open(pinned_path(arguments), PIN_USE, error) : NULL;
    g_autoptr(writer_t) writer = NULL;

    if (!pin)
        return false;
    if (pin_state(pin) == PIN_EMPTY)
        error_say("no capture is running in %s", pin_path(pin));
    if (pin_state(pin) == PIN_CURRENT && !(writer = writer_open(arguments, false, error)))
        return false;
    if (!pinned_end(arguments, pin, writer, error))
        return false;
    pin_clear(pin, true);
    return true;
}

static int stop_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;

    return stop_work(arguments, &error) ? STATUS_DONE : error_report(error);
}

const struct command stop_command = {
    .name = "stop",
    .summary = "Write the last window, and remove the pinned capture",
    .usage = "[OPTION...]",
    .details = "Write the pinned capture's last window, then remove everything from the kernel, "
               "whatever version pinned it. If the window cannot be written, the capture goes on.",
    .examples = "  sudo aggprof stop\n"
                "  sudo aggprof stop --dir /tmp/rescue\n",
    .groups = {&pin_options, &store_options, &metrics_options, &cache_options},
    .config = CONFIG_ALWAYS,
    .run = stop_run,
};
