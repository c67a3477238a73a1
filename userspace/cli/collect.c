#include "base/error.h"
#include "cli/options.h"
#include "collector/pinned.h"
#include "host/privileges.h"

static bool collect_prepare(struct arguments *arguments, GError **error)
{
    arguments->request.unattended = true;
    if (arguments->start)
        return pinned_prepare(arguments, DEFAULT_INTERVAL, error);
    if (arguments->shaped_by_flag)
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

static bool collect_work(struct arguments *arguments, GError **error)
{
    if (!collect_prepare(arguments, error))
        return false;
    g_autoptr(pin_t) pin =
        pin_open(pinned_path(arguments), arguments->start ? PIN_CREATE : PIN_USE, error);
    g_autoptr(writer_t) writer = pin && (arguments->start || pin_has_capture(pin, error))
                                     ? writer_open(arguments, false, error)
                                     : NULL;

    if (!writer || (arguments->start && !pinned_make_way(arguments, pin, writer, error)))
        return false;
    const bool is_new = pin_state(pin) == PIN_EMPTY;
    g_autoptr(loop_t) loop = loop_start(arguments, pin, writer_privileges(writer), error);

    if (!loop || (!is_new && !loop_cut(loop, writer_sink(writer), INT64_MAX, error)))
        return false;
    writer_compact(writer);
    return true;
}

static int collect_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;

    return collect_work(arguments, &error) ? STATUS_DONE : error_report(error);
}

static const struct option_group collect_options = {
    "Options",
    (const struct option_spec[]){
        {"start", 0, NULL, option_flag, SLOT(start),
         .help = "Start the capture if it is missing, or is of another version or other options"},
        {0},
    },
};

const struct command collect_command = {
    .name = "collect",
    .summary = "Write one window from the pinned capture, for cron",
    .usage = "[OPTION...]",
    .details =
        "Cut one window from the pinned capture, write it to the store, and exit. It prints "
        "nothing if all is well. If it fails or is killed, the next one takes over and nothing "
        "is lost.",
    .examples = "  sudo aggprof collect\n"
                "  */5 * * * * root aggprof collect --start        (in /etc/cron.d)\n",
    .groups = {&collect_options, &pin_options, &interval_options, &store_options, &metrics_options,
               &capture_options, &cache_options},
    .config = CONFIG_ALWAYS,
    .run = collect_run,
};
