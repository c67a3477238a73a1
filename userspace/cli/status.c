#include "report/status.h"
#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/description.h"
#include "capture/sides.h"
#include "cli/options.h"
#include "cli/query.h"
#include "collector/pinned.h"

#include <errno.h>

static void status_of_pin(struct status_report *status, GError **error)
{
    static const char *const states[] = {
        [PIN_EMPTY] = "none", [PIN_CURRENT] = "running", [PIN_OTHER_LAYOUT] = "other_layout"};
    g_autoptr(pin_t) pin = pin_open(status->pin, PIN_LOOK, error);
    g_autoptr(capture_t) capture =
        pin && pin_state(pin) == PIN_CURRENT ? capture_adopt(pin, error) : NULL;
    const GPtrArray *events = capture ? capture_description(capture)->events : NULL;

    status->capture = *error ? "unknown" : states[pin_state(pin)];
    status->pin_problem = *error ? (*error)->message : NULL;
    status->window_start = capture ? sides_window_start(capture) : 0;
    for (guint i = 0; events && i < events->len; i++) {
        const struct event *event = events->pdata[i];

        g_ptr_array_add(status->events,
                        g_strconcat(event->spelling, event->filter_text ? " where " : NULL,
                                    event->filter_text, NULL));
    }
}

static void view_visit(void *view, struct summary *summary, const GPtrArray *windows)
{
    view_add(view, summary, windows);
}

static void status_of_store(struct status_report *status, const struct arguments *arguments,
                            struct view *recent)
{
    auto_close int directory = directory_open(status->store, 0);
    struct listing listing = {0};
    struct span hour;

    if (directory < 0) {
        status->store_problem = errno == EACCES
                                    ? "it cannot be read; use sudo, or join the group that owns it"
                                : errno == ENOENT ? "it does not exist"
                                                  : directory_problem(errno);
        return;
    }
    g_autoptr(reader_t) reader = query_open(arguments, (char *[]){NULL}, NULL);

    listing_list(&listing, directory);
    status->files = listing.files.length;
    status->bytes = listing.size;
    status->writer = directory_locker(directory);
    listing_clear(&listing);
    if (reader && reader_span(reader, INT64_MAX, &status->span) &&
        query_newest_hour(arguments, reader, &hour))
        reader_visit(reader, hour, BY_OVERLAP, (struct visitor){view_visit, NULL, recent, false});
}

static int status_run(struct arguments *arguments)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(view_t) recent = view_new(&(struct view_options){0});
    g_autoptr(GError) pin_error = NULL;
    struct status_report status = {.pin = pinned_path(arguments),
                                   .events = events,
                                   .store = arguments->store.directory,
                                   .recent = recent};

    status_of_pin(&status, &pin_error);
    status_of_store(&status, arguments, recent);
    (arguments->format == &json_format ? status_print_json : status_print_text)(&status, stdout);
    return STATUS_DONE;
}

const struct command status_command = {
    .name = "status",
    .summary = "Show what is attached, what is stored, and what it costs",
    .usage = "[OPTION...]",
    .details =
        "Show the pinned capture, the store's writer, span and size, and the losses and own cost "
        "of its newest hour. It takes no lock and changes nothing. Only root can see a pin.",
    .examples = "  sudo aggprof status\n"
                "  aggprof status --format json\n",
    .groups = {&inspect_options, &pin_options},
    .config = CONFIG_ALWAYS,
    .run = status_run,
};
