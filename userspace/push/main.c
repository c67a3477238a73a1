/* aggprof-push: the one part of aggprof that uses the network. `aggprof push` runs it. */
#include "base/error.h"
#include "base/memory.h"
#include "base/times.h"
#include "base/units.h"
#include "cli/push.h"
#include "host/privileges.h"
#include "push/parts.h"
#include "push/progress.h"
#include "push/server.h"
#include "store/reader.h"

/* A window that a full disk kept back can appear this long after its time. */
#define LATE_WINDOWS DAY
/* The server refuses what is further in the future. */
#define CLOCK_LEAD (10 * MINUTE)
/* Runs in which the server may refuse a part in the way that it also reports passing faults. */
#define MOST_REFUSALS 12

struct push {
    int64_t max_delay;
    struct server *server;
    struct progress *progress;
    GArray *due;       /* of struct window, without their profiles */
    guint next;        /* among them */
    struct view *view; /* of that window, while more of its parts are to be read */
    uint64_t too_old, refused, given_up;
    GError *error;
};

static void due_note(void *context, G_GNUC_UNUSED struct summary *summary, const GPtrArray *windows)
{
    struct push *push = context;

    for (guint i = 0; i < windows->len; i++)
        if (progress_is_due(push->progress, windows->pdata[i]))
            g_array_append_vals(push->due, windows->pdata[i], 1);
}

static int window_compare(const void *a, const void *b)
{
    const struct window *left = a, *right = b;
    const int order = COMPARE(left->id.capture, right->id.capture);

    return order ? order : COMPARE(left->id.sequence, right->id.sequence);
}

/* Returns false if the run must end. */
static bool part_send(struct push *push, const struct window *window,
                      const struct window_part *part, uint64_t number)
{
    const bool is_new = number >= progress_parts(push->progress, window);
    uint64_t refusals = progress_refusals(push->progress, window, number);

    if (!is_new && !refusals)
        return true;
    const enum verdict verdict = server_ingest(push->server, part->series, part->span.start,
                                               part->span.end, part->pprof, &push->error);

    if (verdict == VERDICT_FAILED)
        return false;
    if (verdict != VERDICT_ACCEPTED && !push->refused++)
        error_report(push->error);
    g_clear_error(&push->error);
    refusals = verdict == VERDICT_DEFERRED ? refusals + 1 : 0;
    push->given_up += refusals >= MOST_REFUSALS;
    progress_note_refusals(push->progress, window, number, refusals < MOST_REFUSALS ? refusals : 0);
    if (is_new)
        progress_note(push->progress, window, number + 1);
    return progress_save(push->progress, &push->error);
}

static void window_send(struct push *push, const struct window *window)
{
    view_finish(push->view);
    g_autoptr(GArray) parts = parts_make(push->view);

    for (guint i = 0; i < parts->len; i++)
        if (!part_send(push, window, &g_array_index(parts, struct window_part, i), i))
            return;
    if (progress_parts(push->progress, window) != WHOLE_WINDOW)
        progress_note(push->progress, window, WHOLE_WINDOW);
}

/* A copied file, or a window in parts, lists one window several times. Each gets one try a run. */
static void due_pass(struct push *push)
{
    const struct window *all = (const struct window *)push->due->data;
    const guint first = push->next;

    while (push->next < push->due->len && !window_compare(&all[first], &all[push->next]))
        push->next++;
    g_clear_pointer(&push->view, view_free);
}

/* Moves on over the windows that are too old. Returns the next to send, or NULL. */
static const struct window *due_next(struct push *push)
{
    for (; push->next < push->due->len; due_pass(push)) {
        const struct window *window = &g_array_index(push->due, struct window, push->next);

        if (window->start >= time_now(CLOCK_REALTIME) - push->max_delay)
            return window;
        push->too_old++;
        progress_close_window(push->progress, window);
    }
    return NULL;
}

/* Sends for as long as the next window that is due is in this file. */
static void due_send(void *context, struct summary *summary, G_GNUC_UNUSED const GPtrArray *some)
{
    struct push *push = context;

    for (guint i = 0; !push->error && i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i], *due = due_next(push);
        g_autoptr(GPtrArray) only = g_ptr_array_new();

        if (!due || window_compare(window, due) || (window->part && !push->view))
            continue;
        if (!window->part)
            g_clear_pointer(&push->view, view_free);
        if (!push->view)
            push->view = parts_view();
        g_ptr_array_add(only, (void *)window);
        view_add(push->view, summary, only);
        if (window->more_parts)
            continue;
        window_send(push, window);
        due_pass(push);
    }
}

static void push_send(struct push *push, struct reader *reader)
{
    const int64_t now = time_now(CLOCK_REALTIME);
    /* One from the future was left by a wrong clock, and would hide every window. */
    const int64_t horizon =
        progress_horizon(push->progress) < now ? progress_horizon(push->progress) : 0;

    reader_visit(reader, (struct span){horizon, now + CLOCK_LEAD}, BY_MIDPOINT,
                 (struct visitor){due_note, push, .wanted.profile = ""});
    g_array_sort(push->due, window_compare);
    for (const struct window *window; !push->error && (window = due_next(push));) {
        const struct span moment = {window_midpoint(window), window_midpoint(window) + 1};
        const guint asked = push->next;

        reader_visit(reader, moment, BY_MIDPOINT,
                     (struct visitor){due_send, push, .wanted.stacks = true});
        if (push->next == asked) /* it has been expired meanwhile */
            due_pass(push);
    }
    if (!push->error)
        progress_settle(push->progress, MAX(now - push->max_delay - LATE_WINDOWS, 0));
    progress_save(push->progress, push->error ? NULL : &push->error);
}

static int push_conclude(const struct push *push, const struct reader *reader)
{
    const GArray *skipped = reader_skipped(reader);
    g_autofree char *limit = duration_text(push->max_delay);

    for (guint i = 0; i < skipped->len; i++)
        error_say("skipped %s: %s", g_array_index(skipped, struct skipped_file, i).path,
                  g_array_index(skipped, struct skipped_file, i).reason);
    if (push->too_old)
        error_say("%" G_GUINT64_FORMAT " window%s older than the %s that the server takes, and "
                  "will not be sent; if it takes more, raise --max-delay",
                  push->too_old, push->too_old == 1 ? " is" : "s are", limit);
    if (push->refused > 1)
        error_say("it refused %" G_GUINT64_FORMAT " profiles in all", push->refused);
    if (push->given_up)
        error_say("%" G_GUINT64_FORMAT
                  " of those it has now refused in %d pushes, so they will not be sent again",
                  push->given_up, MOST_REFUSALS);
    if (push->error)
        return error_report(push->error);
    return push->refused ? STATUS_FAILED : skipped->len ? STATUS_SKIPPED : STATUS_DONE;
}

static int push_run(const struct push_options *options)
{
    const struct server_options address = {options->url,     options->tenant,  options->credentials,
                                           options->ca_file, options->timeout, options->retry_for};
    g_autofree char *in_store = g_build_filename(options->directory, "push", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(server_t) server = server_open(&address, &error);

    if (!server)
        return error_report(error);
    g_autoptr(reader_t) reader = reader_open((char *[]){(char *)options->directory, NULL}, &error);

    if (!reader)
        return error_report(error);
    g_autofree char *target = g_strconcat(options->url, " ", options->tenant, NULL);
    g_autoptr(progress_t) progress =
        progress_open(options->state ? options->state : in_store, target, &error);

    if (!progress)
        return error_report(error);
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(struct window));
    struct push push = {options->max_delay, server, progress, .due = due};

    push_send(&push, reader);
    return push_conclude(&push, reader);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(invocation_t) invocation = options_new(&push_command);

    memory_guard();
    if (!privileges_keep_only(0, &error))
        return error_report(error);
    if (!options_parse(invocation, argc, argv, &error))
        return error_report(error);
    return push_run(invocation->options);
}
