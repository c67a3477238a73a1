#include "clickhouse/upload.h"

#include "clickhouse/insert.h"
#include "clickhouse/schema.h"
#include "clickhouse/select.h"
#include "clickhouse/stacks.h"
#include "clickhouse/window_row.h"
#include "query/derived.h"
#include "summary/context.h"
#include "summary/usage_gauges.h"
#include "summary/window_set.h"

#include <inttypes.h>
#include <sys/random.h>

struct upload {
    struct dictionary *dictionary;
    GArray *derived;
    uint64_t *stack_ids;
    struct insert *samples, *usage, *windows;
    const struct window *window; /* at hand, with its copy */
    uint64_t copy;
};

/* What all three tables start with. */
static void row_start(const struct upload *upload, struct insert *insert)
{
    const struct window *window = upload->window;

    insert_row(insert);
    insert_date_time(insert, "hour", schema_hour(window_midpoint(window)));
    insert_text(insert, "host", string_at(upload->dictionary, window->host));
    insert_number(insert, "capture", window->id.capture);
    insert_number(insert, "copy", upload->copy);
    insert_number(insert, "start", window->start);
    insert_number(insert, "first_midpoint", window_members(window).midpoints.start);
}

static void fields_insert(const struct upload *upload, struct insert *insert, uint32_t key,
                          bool only_process)
{
    for (enum field_id field = 0; field < FIELDS; field++) {
        const char *column = schema_column(field);

        if (!column || (only_process && !field_is_of_process(field)))
            continue;
        const uint32_t value = field_value(upload->dictionary, upload->derived, field, key, 0);

        if (fields[field].type == FIELD_NUMBER)
            insert_number(insert, column, value);
        else
            insert_text(insert, column, field_text(upload->dictionary, field, value));
    }
}

static void samples_insert(const struct upload *upload, const struct profile *profile)
{
    const struct dictionary *dictionary = upload->dictionary;
    const uint64_t definition = definition_id(dictionary, profile);
    struct insert *insert = upload->samples;

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct summary_row *row = &g_array_index(profile->rows, struct summary_row, i);
        const struct key *key = key_at(dictionary, row->key);

        row_start(upload, insert);
        insert_text(insert, "profile", string_at(dictionary, profile->name));
        insert_number(insert, "definition", definition);
        fields_insert(upload, insert, row->key, false);
        insert_number(insert, "stack", upload->stack_ids[key->stack]);
        insert_text(insert, "context", context_name(leaf_of(dictionary, key->stack)->context));
        insert_number(insert, "estimated", key->estimated);
        insert_number(insert, "count", row->amount.count);
        insert_number(insert, "total", row->amount.total);
        insert_number(insert, "min", row->amount.min);
        insert_number(insert, "max", row->amount.max);
        insert_number(insert, "open", row->amount.open);
    }
}

/* Returns whether there was any. */
static bool usage_insert(const struct upload *upload)
{
    g_autoptr(GArray) readings = usage_readings(upload->window, upload->dictionary);

    for (guint i = 0; i < readings->len; i++) {
        const struct usage_reading *reading = &g_array_index(readings, struct usage_reading, i);

        row_start(upload, upload->usage);
        fields_insert(
            upload, upload->usage,
            dictionary_add(upload->dictionary, KEYS, &(struct key){.task = reading->task}), true);
        for (int j = 0; j < USAGE_GAUGES; j++)
            insert_number(upload->usage, usage_gauges[j].name, reading->gauges[j]);
    }
    return readings->len;
}

static void window_insert(struct upload *upload, const struct window *window)
{
    upload->window = window;
    while (getrandom(&upload->copy, sizeof(upload->copy), 0) < 0 || !upload->copy)
        continue;
    for (guint i = 0; i < window->profiles->len; i++)
        samples_insert(upload, window->profiles->pdata[i]);
    const bool has_usage = usage_insert(upload);

    row_start(upload, upload->windows);
    insert_number(upload->windows, "has_usage", has_usage);
    window_row_insert(upload->windows, upload->dictionary, window);
}

/* A window that the server has may be a whole day's, with its midpoint far from ours. */
static void present_find(struct connection *connection, struct summary *summary,
                         struct window_set *present)
{
    enum {
        BOOT,
        CAPTURE,
        SEQUENCE,
        WINDOWS
    };
    static const struct column columns[] = {[BOOT] = {"boot", COLUMN_TEXT},
                                            [CAPTURE] = {"capture", COLUMN_NUMBER},
                                            [SEQUENCE] = {"sequence", COLUMN_NUMBER},
                                            [WINDOWS] = {"windows", COLUMN_NUMBER}};
    const struct span span = summary_span(summary);
    g_autofree char *hours = schema_hours((struct span){span.start - DAY, span.end + DAY});
    g_autoptr(select_t) select = SELECT_NEW(connection, &summary->dictionary, columns);
    g_autoptr(GArray) captures = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (guint i = 0; i < summary->windows->len; i++) {
        const uint64_t capture = ((struct window *)summary->windows->pdata[i])->id.capture;

        if (!i || g_array_index(captures, uint64_t, captures->len - 1) != capture)
            g_array_append_val(captures, capture);
    }
    g_autofree char *list = numbers_text((const uint64_t *)captures->data, captures->len);

    select_run(select,
               "$windows WHERE %s AND capture IN (%s) AND start <= %" PRId64
               " AND finish >= %" PRId64 " GROUP BY " WINDOW_KEY " HAVING min(copy) > 0",
               hours, list, span.end, span.start);
    while (select_next(select)) {
        struct window window = {.id = {.capture = select_value(select, CAPTURE),
                                       .sequence = select_value(select, SEQUENCE)},
                                .members.others = MAX(select_value(select, WINDOWS), 1) - 1};

        boot_parse(select_text(select, BOOT), window.id.boot);
        window_set_add(present, &window);
    }
}

/* Before the sum that takes their place is written, so that a failure between leaves it due. */
static void members_withdraw(struct connection *connection, const struct window *sum)
{
#define WITHDRAWN "hour, host, start, finish, first_midpoint, midpoint, " WINDOW_KEY
    g_autofree char *hours = schema_hours((struct span){sum->start, sum->end + 1});
    g_autofree char *boot = boot_text(sum->id.boot);

    connection_tell(connection,
                    "INSERT INTO $windows (" WITHDRAWN ") SELECT " WITHDRAWN " FROM $windows "
                    "WHERE %s AND boot = '%s' AND capture = %" PRIu64 " AND sequence >= %" PRIu64
                    " AND sequence + windows - 1 <= %" PRIu64 " AND windows <= %" PRIu64,
                    hours, boot, sum->id.capture, sum->id.sequence,
                    sum->id.sequence + sum->members.others, sum->members.others);
}

void upload_windows(struct connection *connection, struct summary *summary)
{
    struct dictionary *dictionary = &summary->dictionary;
    g_autoptr(GArray) derived = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_auto(content_ids_t) ids = content_ids_of(dictionary);
    g_autoptr(insert_t) samples = insert_new("samples"), usage = insert_new("usage");
    g_autoptr(insert_t) windows = insert_new("windows");
    struct upload upload = {dictionary, derived, ids.stacks, samples, usage, windows, NULL, 0};
    struct window_set present;

    derived_extend(derived, dictionary);
    window_set_init(&present);
    present_find(connection, summary, &present);
    for (guint i = 0; i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i];
        const bool in_part = window_set_cuts(&present, window);

        if (in_part)
            members_withdraw(connection, window);
        if (in_part || !window_set_meets(&present, window))
            window_insert(&upload, window);
    }
    window_set_clear(&present);
    if (!upload.window)
        return;
    stacks_send(connection, dictionary, &ids, window_midpoint(upload.window) / PERIOD);
    insert_send(samples, connection);
    insert_send(usage, connection);
    insert_send(windows, connection);
}
