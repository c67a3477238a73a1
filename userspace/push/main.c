/* aggprof-push: the one part of aggprof that uses the network. `aggprof push` runs it. */
#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "push/parts.h"
#include "push/progress.h"
#include "push/server.h"
#include "store/reader.h"

#include <sys/capability.h>
#include <sys/prctl.h>

/* A window that a full disk kept back can appear this long after its time. */
#define LATE_WINDOWS DAY
/* The server refuses what is further in the future. */
#define CLOCK_LEAD (10 * MINUTE)

struct push {
    struct server_options options;
    char *directory, *state;
    int64_t max_delay;

    struct server *server;
    struct progress *progress;
    GArray *due; /* of struct window, without their profiles */
    guint next;  /* among them */
    uint64_t too_old, refused;
    GError *error;
};

static bool duration_option(const char *name, const char *text, int64_t *out, GError **error)
{
    if (!text || duration_parse(text, out, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

static bool push_parse(struct push *push, char **argv, GError **error)
{
    g_autofree char *timeout = NULL, *retry_for = NULL, *max_delay = NULL;
    const struct {
        const char *name;
        char **value;
    } names[] = {{"url", &push->options.url},
                 {"dir", &push->directory},
                 {"tenant", &push->options.tenant},
                 {"credentials", &push->options.credentials},
                 {"ca-file", &push->options.ca_file},
                 {"state", &push->state},
                 {"timeout", &timeout},
                 {"retry-for", &retry_for},
                 {"max-delay", &max_delay}};
    GOptionEntry entries[G_N_ELEMENTS(names) + 1] = {0};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) words = g_strdupv(argv);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        entries[i] = (GOptionEntry){
            .long_name = names[i].name, .arg = G_OPTION_ARG_FILENAME, .arg_data = names[i].value};
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_help_enabled(context, FALSE);
    if (!g_option_context_parse_strv(context, &words, NULL) || words[1] || !push->directory)
        return fail_usage(error, "aggprof-push is run by aggprof; see aggprof push --help");
    if (!push->state)
        push->state = g_build_filename(push->directory, "push", NULL);
    return duration_option("--timeout", timeout, &push->options.timeout, error) &&
           duration_option("--retry-for", retry_for, &push->options.retry_for, error) &&
           duration_option("--max-delay", max_delay, &push->max_delay, error);
}

static void due_note(void *context, G_GNUC_UNUSED struct summary *summary, const GPtrArray *windows)
{
    struct push *push = context;

    for (guint i = 0; i < windows->len; i++)
        if (progress_parts(push->progress, windows->pdata[i]) != WHOLE_WINDOW)
            g_array_append_vals(push->due, windows->pdata[i], 1);
}

static int window_compare(const void *a, const void *b)
{
    const struct window *left = a, *right = b;
    const int order = COMPARE(left->id.capture, right->id.capture);

    return order ? order : COMPARE(left->id.sequence, right->id.sequence);
}

static bool window_send(struct push *push, const struct summary *summary,
                        const struct window *window)
{
    g_autoptr(GArray) parts = parts_make(summary, window);

    for (uint64_t i = progress_parts(push->progress, window); i < parts->len; i++) {
        const struct part_of_window *part = &g_array_index(parts, struct part_of_window, i);
        const enum verdict verdict = server_ingest(push->server, part->series, window->start,
                                                   window->end, part->pprof, &push->error);

        if (verdict == VERDICT_FAILED)
            return false;
        if (verdict == VERDICT_REFUSED && !push->refused++)
            error_report(push->error);
        g_clear_error(&push->error);
        progress_note(push->progress, window, i + 1);
        if (!progress_save(push->progress, &push->error))
            return false;
    }
    return true;
}

/* Moves on over the windows that need no sending. Returns the next that does, or NULL. */
static const struct window *due_next(struct push *push)
{
    for (; push->next < push->due->len; push->next++) {
        const struct window *window = &g_array_index(push->due, struct window, push->next);

        if (progress_parts(push->progress, window) == WHOLE_WINDOW)
            continue;
        if (window->start >= time_now(CLOCK_REALTIME) - push->max_delay)
            return window;
        push->too_old++;
        progress_note(push->progress, window, WHOLE_WINDOW);
    }
    return NULL;
}

/* Sends for as long as the next window that is due is in this file. */
static void due_send(void *context, struct summary *summary, G_GNUC_UNUSED const GPtrArray *some)
{
    struct push *push = context;

    for (guint i = 0; !push->error && i < summary->windows->len && due_next(push); i++) {
        const struct window *window = summary->windows->pdata[i];

        if (!window_compare(window, due_next(push)) && window_send(push, summary, window))
            progress_note(push->progress, window, WHOLE_WINDOW);
    }
}

static void push_send(struct push *push, struct reader *reader)
{
    const int64_t now = time_now(CLOCK_REALTIME);

    reader_visit(reader, (struct span){progress_horizon(push->progress), now + CLOCK_LEAD},
                 BY_MIDPOINT, (struct visitor){due_note, NULL, push, false});
    g_array_sort(push->due, window_compare);
    for (const struct window *window; !push->error && (window = due_next(push));) {
        const struct span moment = {window_midpoint(window), window_midpoint(window) + 1};
        const guint asked = push->next;

        reader_visit(reader, moment, BY_MIDPOINT, (struct visitor){due_send, NULL, push, true});
        push->next += push->next == asked; /* in case it has been expired meanwhile */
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
    if (push->error)
        return error_report(push->error);
    return push->refused ? STATUS_FAILED : skipped->len ? STATUS_SKIPPED : STATUS_DONE;
}

static bool privileges_give_up(GError **error)
{
    cap_t none = cap_init();
    const bool done = !cap_set_proc(none) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);

    cap_free(none);
    return done || fail(error, "cannot drop capabilities");
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    struct push push = {.options = {.timeout = 30 * SECOND, .retry_for = 30 * SECOND},
                        .max_delay = HOUR};
    g_autoptr(GArray) due = push.due = g_array_new(FALSE, FALSE, sizeof(struct window));
    g_autoptr(GError) error = NULL;
    g_autoptr(server_t) server = push.server =
        privileges_give_up(&error) && push_parse(&push, argv, &error)
            ? server_open(&push.options, &error)
            : NULL;
    g_autoptr(reader_t) reader =
        server ? reader_open((char *[]){push.directory, NULL}, &error) : NULL;
    g_autofree char *target =
        g_strconcat(server ? push.options.url : "", " ", push.options.tenant, NULL);
    g_autoptr(progress_t) progress = push.progress =
        reader ? progress_open(push.state, target, &error) : NULL;

    if (!progress)
        return error_report(error);
    push_send(&push, reader);
    return push_conclude(&push, reader);
}
