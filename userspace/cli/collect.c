#include "base/error.h"
#include "cli/capture_options.h"
#include "cli/commands.h"
#include "cli/store_options.h"
#include "collector/pinned.h"
#include "collector/writer.h"
#include "host/privileges.h"

struct collect_options {
    bool start;
    const char *pin;
    struct capture_options capture;
    struct cache_options cache;
    struct writer_options writer;
};

static bool collect_prepare(struct collect_options *options, const struct invocation *invocation,
                            GError **error)
{
    options->capture.request.unattended = true;
    options->writer.store.defaults = true;
    if (options->start)
        return capture_options_complete_continuous(&options->capture, DEFAULT_INTERVAL, error);
    if (options_group_source(invocation, &capture_group) == SOURCE_COMMAND_LINE)
        return fail_usage(error,
                          "capture options are for a capture that is being started; add --start");
    return privileges_suffice(error);
}

static bool pin_has_capture(const struct pin *pin, GError **error)
{
    if (pin_state(pin) == PIN_OTHER_LAYOUT)
        return fail(error,
                    "cannot collect from %s: another version of aggprof started that capture; "
                    "add --start to replace it",
                    pin_path(pin));
    return pin_state(pin) == PIN_CURRENT || fail(error,
                                                 "cannot collect from %s: no capture is running "
                                                 "there; add --start, or run aggprof start",
                                                 pin_path(pin));
}

static bool collect_work(struct collect_options *options, const struct invocation *invocation,
                         GError **error)
{
    const struct pinned_target target = {&options->capture.request,
                                         options_group_source(invocation, &capture_group),
                                         options_source(invocation, "window")};

    if (!collect_prepare(options, invocation, error))
        return false;
    g_autoptr(pin_t) pin = pin_open(options->pin, options->start ? PIN_CREATE : PIN_USE, error);

    if (!pin || (!options->start && !pin_has_capture(pin, error)))
        return false;
    g_autoptr(writer_t) writer = writer_open(&options->writer, false, error);

    if (!writer)
        return false;
    if (options->start &&
        !pinned_end_unless_fits(pin, target, &options->cache, writer_sink(writer), error))
        return false;
    const bool is_new = pin_state(pin) == PIN_EMPTY;
    g_autoptr(loop_t) loop =
        loop_start(target.request, &options->cache, pin, writer_privileges(writer), error);

    if (!loop)
        return false;
    writer_begin(writer);
    if (!is_new && !loop_cut(loop, writer_sink(writer), INT64_MAX, error))
        return false;
    writer_compact(writer);
    return true;
}

static int collect_run(void *options, const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return collect_work(options, invocation, &error) ? STATUS_DONE : error_report(error);
}

static const struct option_group collect_group = {
    "collect",
    .options = (const struct option_spec[]){{"start", 0, NULL, .set = option_flag}, {0}},
};

const struct command collect_command = {
    .name = "collect",
    .summary = "Write one window from the pinned capture, for cron",
    .usage = "[OPTION...]",
    .examples = "  sudo aggprof collect\n"
                "  */5 * * * * root aggprof collect --start        (in /etc/cron.d)\n",
    .size = sizeof(struct collect_options),
    .groups = {{&collect_group, offsetof(struct collect_options, start)},
               {&pin_group, offsetof(struct collect_options, pin)},
               {&interval_group, offsetof(struct collect_options, capture)},
               {&directory_group, offsetof(struct collect_options, writer.store.directory)},
               {&limits_group, offsetof(struct collect_options, writer.store.limits)},
               {&metrics_group, offsetof(struct collect_options, writer.metrics)},
               {&capture_group, offsetof(struct collect_options, capture)},
               {&cache_group, offsetof(struct collect_options, cache)}},
    .config = CONFIG_ALWAYS,
    .run = collect_run,
};
