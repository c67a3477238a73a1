#include "push/batches.h"

#include "base/error.h"
#include "base/times.h"
#include "clickhouse/schema.h"
#include "clickhouse/upload.h"
#include "push/clickhouse.h"
#include "summary/merge.h"
#include "summary/usage_gauges.h"
#include "summary/window_set.h"

/* Of a batch. A server wants few and large inserts. */
#define BATCH_ROWS 200000
#define BATCH_WINDOWS 5000

struct pusher {
    struct carrier carrier;
    struct connection connection;
    struct progress *progress;
    int64_t oldest; /* a window that began earlier is not wanted */
    struct span due;
    struct window_set taken;
    struct summary *batch;
    uint64_t rows;
    struct window *unfinished; /* the batch's last, while more of its parts are to come */
};

/* Returns true, after a pause, if what has just failed should be done again. */
static bool pusher_retries(struct pusher *pusher, struct retry *retry)
{
    if (!pusher->connection.error || !pusher->carrier.may_pass ||
        !http_pause(pusher->carrier.http, retry))
        return false;
    pusher->carrier.may_pass = false;
    g_clear_error(&pusher->connection.error);
    return true;
}

static void batch_send(struct pusher *pusher)
{
    const GPtrArray *windows = pusher->batch->windows;
    struct retry retry = http_retry(pusher->carrier.http);

    if (!windows->len || pusher->connection.error)
        return;
    do
        upload_windows(&pusher->connection, pusher->batch);
    while (pusher_retries(pusher, &retry));
    for (guint i = 0; !pusher->connection.error && i < windows->len; i++)
        progress_add(pusher->progress, windows->pdata[i]);
    if (!pusher->connection.error)
        progress_save(pusher->progress, &pusher->connection.error);
    summary_free(pusher->batch);
    pusher->batch = summary_new();
    pusher->rows = 0;
}

static bool window_is_due(const struct pusher *pusher, const struct window *window)
{
    return !window->part && window->start >= pusher->oldest &&
           !progress_has(pusher->progress, window);
}

static void due_note(void *context, G_GNUC_UNUSED struct summary *summary, const GPtrArray *windows)
{
    struct pusher *pusher = context;

    for (guint i = 0; i < windows->len; i++) {
        const int64_t midpoint = window_midpoint(windows->pdata[i]);

        if (window_is_due(pusher, windows->pdata[i]))
            pusher->due = span_union(pusher->due, (struct span){midpoint, midpoint + 1});
    }
}

static void batch_add(struct pusher *pusher, struct import *import, const struct window *window)
{
    GPtrArray *windows = pusher->batch->windows;

    g_ptr_array_add(windows, import_window(import, window));
    if (window->part) {
        window_join_part(pusher->unfinished, windows->pdata[windows->len - 1]);
        g_ptr_array_remove_index(windows, windows->len - 1);
    }
    for (guint i = 0; i < window->profiles->len; i++)
        pusher->rows += ((struct profile *)window->profiles->pdata[i])->rows->len;
    pusher->rows += window->gauges->len / USAGE_FIGURES;
    pusher->unfinished = window->more_parts ? windows->pdata[windows->len - 1] : NULL;
}

/* One whose file was damaged in the middle of it stays due. */
static void unfinished_drop(struct pusher *pusher)
{
    if (pusher->unfinished)
        g_ptr_array_remove(pusher->batch->windows, g_steal_pointer(&pusher->unfinished));
}

static bool batch_has_room(const struct pusher *pusher, const struct window *window)
{
    const GPtrArray *windows = pusher->batch->windows;

    return !windows->len ||
           (pusher->rows < BATCH_ROWS && windows->len < BATCH_WINDOWS &&
            window_midpoint(windows->pdata[0]) / PERIOD == window_midpoint(window) / PERIOD);
}

static void due_take(void *context, struct summary *summary, const GPtrArray *windows)
{
    static const struct projection no_addresses = {{[FRAMES] = 1U << COLUMN(frame, address)}};
    struct pusher *pusher = context;
    struct import import = {0};

    for (guint i = 0; !pusher->connection.error && i < windows->len; i++) {
        const struct window *window = windows->pdata[i];
        const bool continues = pusher->unfinished && window_continues(pusher->unfinished, window);

        if (!continues)
            unfinished_drop(pusher);
        if (!continues &&
            !(window_is_due(pusher, window) && window_set_add(&pusher->taken, window)))
            continue;
        if (!continues && !batch_has_room(pusher, window)) {
            batch_send(pusher);
            import_clear(&import);
            import = (struct import){0};
        }
        if (!import.from)
            import_init(&import, &summary->dictionary, &pusher->batch->dictionary, &no_addresses);
        batch_add(pusher, &import, window);
    }
    import_clear(&import);
}

static void windows_send(struct pusher *pusher, struct reader *reader)
{
    struct span held = {0};

    reader_visit(reader, (struct span){pusher->oldest, INT64_MAX}, BY_MIDPOINT,
                 (struct visitor){due_note, pusher, .wanted.profile = ""});
    if (pusher->due.start < pusher->due.end)
        reader_visit(
            reader, pusher->due, BY_MIDPOINT,
            (struct visitor){due_take, pusher,
                             .wanted = {.stacks = true, .gauges = true, .task_gauges = true}});
    unfinished_drop(pusher);
    batch_send(pusher);
    if (pusher->connection.error || !reader_span(reader, INT64_MAX, &held))
        return;
    progress_forget(pusher->progress, held.start);
    progress_save(pusher->progress, &pusher->connection.error);
}

bool batches_push(struct http *http, struct reader *reader, struct progress *progress,
                  const struct push_options *options)
{
    struct pusher pusher = {{http, true, false},
                            {clickhouse_post, &pusher.carrier, http_address(http)->database, NULL},
                            progress,
                            .due = {INT64_MAX, INT64_MIN},
                            .batch = summary_new()};
    struct connection *connection = &pusher.connection;
    struct retry retry = http_retry(http);
    int64_t expiry;

    do {
        schema_create(connection);
        expiry = options->retention ? MAX(schema_now(connection) - options->retention, 0) : 0;
    } while (pusher_retries(&pusher, &retry));
    pusher.oldest = expiry / DAY * DAY;
    if (options->max_delay >= 0)
        pusher.oldest = MAX(pusher.oldest, time_now(CLOCK_REALTIME) - options->max_delay);
    window_set_init(&pusher.taken);
    if (!connection->error)
        windows_send(&pusher, reader);
    if (options->retention)
        schema_expire(connection, expiry);
    window_set_clear(&pusher.taken);
    summary_free(pusher.batch);
    g_autoptr(GError) error = connection->error;

    return !error || !error_report(error);
}
