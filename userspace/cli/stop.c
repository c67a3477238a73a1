#include "base/error.h"
#include "cli/capture_options.h"
#include "cli/commands.h"
#include "cli/store_options.h"
#include "collector/pinned.h"
#include "collector/writer.h"
#include "host/privileges.h"

struct stop_options {
    const char *pin;
    struct cache_options cache;
    struct writer_options writer;
};

static bool stop_work(const struct stop_options *options, GError **error)
{
    g_autoptr(writer_t) writer = NULL;

    if (!privileges_suffice(error))
        return false;
    g_autoptr(pin_t) pin = pin_open(options->pin, PIN_USE, error);

    if (!pin)
        return false;
    if (pin_state(pin) == PIN_EMPTY)
        error_say("no capture is running in %s", pin_path(pin));
    if (pin_state(pin) == PIN_CURRENT && !(writer = writer_open(&options->writer, false, error)))
        return false;
    if (!pinned_end(pin, &options->cache, writer_sink(writer), error))
        return false;
    pin_clear(pin, true);
    return true;
}

static int stop_run(void *options, G_GNUC_UNUSED const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return stop_work(options, &error) ? STATUS_DONE : error_report(error);
}

const struct command stop_command = {
    .name = "stop",
    .summary = "Write the last window, and remove the pinned capture",
    .usage = "[OPTION...]",
    .examples = "  sudo aggprof stop\n"
                "  sudo aggprof stop --dir /tmp/rescue\n",
    .size = sizeof(struct stop_options),
    .groups = {{&pin_group, offsetof(struct stop_options, pin)},
               {&directory_group, offsetof(struct stop_options, writer.store.directory)},
               {&limits_group, offsetof(struct stop_options, writer.store.limits)},
               {&metrics_group, offsetof(struct stop_options, writer.metrics)},
               {&cache_group, offsetof(struct stop_options, cache)}},
    .config = CONFIG_ALWAYS,
    .run = stop_run,
};
