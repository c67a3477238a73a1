#include "base/protobuf.h"
#include "store/codec.h"
#include "store/columns.h"

static Stored__Table *table_encode(GPtrArray *pool, const struct table *table, enum part part)
{
    Stored__Table *out = message_new(pool, &stored__table__descriptor);

    out->items = table->length - 1;
    out->columns = pool_take(pool, table->width, sizeof(void *));
    for (uint32_t c = 0; c < table->width; c++) {
        Stored__Column *column = message_new(pool, &stored__column__descriptor);

        column->values = pool_take(pool, out->items, sizeof(uint32_t));
        for (uint32_t i = 1; i < table->length; i++) {
            column->values[i - 1] = stored_step(table, part, c, i);
            if (column->values[i - 1])
                column->n_values = out->items;
        }
        out->columns[c] = column;
        if (column->n_values)
            out->n_columns = c + 1;
    }
    return out;
}

static Stored__Cause **causes_encode(GPtrArray *pool, const GArray *causes, size_t *length)
{
    Stored__Cause **out = pool_take(pool, causes->len, sizeof(void *));

    *length = causes->len;
    for (guint i = 0; i < causes->len; i++) {
        out[i] = message_new(pool, &stored__cause__descriptor);
        out[i]->name = g_array_index(causes, struct cause, i).name;
        out[i]->count = g_array_index(causes, struct cause, i).count;
    }
    return out;
}

static void rows_encode(GPtrArray *pool, const struct profile *profile, Stored__Profile *out)
{
    const struct summary_row *rows = (const struct summary_row *)profile->rows->data;
    const guint length = profile->rows->len;

    out->n_key_step = length;
    out->key_step = pool_take(pool, length, sizeof(uint32_t));
    for (guint i = 0; i < length; i++)
        out->key_step[i] = rows[i].key - (i ? rows[i - 1].key : 0);
    for (int c = 0; c < AMOUNT_COLUMNS; c++) {
        const struct amount_column column = stored_amounts(out, c);
        uint64_t *values = pool_take(pool, length, sizeof(uint64_t));

        for (guint i = 0; i < length; i++) {
            struct amount amount = rows[i].amount;

            amount.total -= amount.count * profile->period;
            values[i] = G_STRUCT_MEMBER(uint64_t, &amount, column.offset);
            if (values[i])
                *column.length = length;
        }
        *column.values = values;
    }
}

static Stored__Profile *profile_encode(GPtrArray *pool, const struct profile *profile)
{
    Stored__Profile *out = message_new(pool, &stored__profile__descriptor);

    out->name = profile->name;
    out->event = profile->event;
    out->filter = profile->filter;
    out->kind = profile->kind;
    out->unit = profile->unit;
    out->period = profile->period;
    out->filtered = profile->filtered;
    out->degraded = causes_encode(pool, profile->degraded, &out->n_degraded);
    out->lost = causes_encode(pool, profile->lost, &out->n_lost);
    rows_encode(pool, profile, out);
    return out;
}

static Stored__Window *window_encode(GPtrArray *pool, struct window *window)
{
    Stored__Window *out = message_new(pool, &stored__window__descriptor);

    out->boot = (ProtobufCBinaryData){ID_BYTES, window->id.boot};
    out->capture = window->id.capture;
    out->sequence = window->id.sequence;
    out->start = window->start;
    out->end = window->end;
    out->duration = window->duration;
    out->host = window->host;
    out->machine = window->machine;
    out->cpus = window->cpus;
    out->command = window->command;
    out->loop_cpu = window->cost.loop;
    out->programs_cpu = window->cost.programs;
    out->memory = window->cost.memory;
    out->n_profiles = window->profiles->len;
    out->profiles = pool_take(pool, out->n_profiles, sizeof(void *));
    for (guint i = 0; i < window->profiles->len; i++)
        out->profiles[i] = profile_encode(pool, window->profiles->pdata[i]);
    return out;
}

GBytes *summary_encode(const struct summary *summary)
{
    const struct dictionary *dictionary = &summary->dictionary;
    g_autoptr(GPtrArray) pool = pool_new();
    g_autoptr(GString) strings = g_string_new(NULL);
    Stored__Summary message = STORED__SUMMARY__INIT;

    for (uint32_t i = 1; i < dictionary_length(dictionary, STRINGS); i++)
        g_string_append_c(g_string_append(strings, string_at(dictionary, i)), '\0');
    message.strings = (ProtobufCBinaryData){strings->len, (uint8_t *)strings->str};
    for (enum part table = 0; table < TABLES; table++)
        *stored_table(&message, table) = table_encode(pool, &dictionary->tables[table], table);
    message.n_windows = summary->windows->len;
    message.windows = pool_take(pool, message.n_windows, sizeof(void *));
    for (guint i = 0; i < summary->windows->len; i++)
        message.windows[i] = window_encode(pool, summary->windows->pdata[i]);

    return message_pack(&message.base);
}
