#include "store/columns.h"

#include "base/protobuf.h"

#define AMOUNT_COLUMNS 5

struct amount_column {
    uint64_t **values;
    size_t *length;
    size_t offset; /* in struct amount */
};

static struct amount_column amount_column(Stored2__Rows *rows, int column)
{
    const struct amount_column columns[AMOUNT_COLUMNS] = {
        {&rows->count, &rows->n_count, offsetof(struct amount, count)},
        {&rows->excess, &rows->n_excess, offsetof(struct amount, total)},
        {&rows->min, &rows->n_min, offsetof(struct amount, min)},
        {&rows->max, &rows->n_max, offsetof(struct amount, max)},
        {&rows->open, &rows->n_open, offsetof(struct amount, open)},
    };

    return columns[column];
}

struct extent columns_extent(const struct dictionary *dictionary)
{
    struct extent extent;

    for (enum part part = 0; part <= STRINGS; part++)
        extent.lengths[part] = dictionary_length(dictionary, part);
    return extent;
}

static int name_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

GTree *columns_profiles_by_name(const GPtrArray *windows)
{
    GTree *by_name = g_tree_new_full(name_compare, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < windows->len; i++) {
        const GPtrArray *profiles = ((const struct window *)windows->pdata[i])->profiles;

        for (guint j = 0; j < profiles->len; j++) {
            void *name = GUINT_TO_POINTER(((const struct profile *)profiles->pdata[j])->name);

            if (!g_tree_lookup(by_name, name))
                g_tree_insert(by_name, name, g_ptr_array_new());
            g_ptr_array_add(g_tree_lookup(by_name, name), profiles->pdata[j]);
        }
    }
    return by_name;
}

bool columns_spend(struct decoding *decoding, uint64_t items)
{
    decoding->items_left -= (int64_t)items;
    return decoding->items_left >= 0;
}

/* A value and its step each give the other. Differences wrap around. */
static uint32_t step_flip(const struct table *table, enum part part, uint32_t column, uint32_t item,
                          uint32_t known, bool is_step)
{
    const uint32_t before = table_at(table, item - 1)[column];

    if (dictionary_column(part, column) == part)
        return item - known;
    return is_step ? before + known : known - before;
}

static Stored2__Table *table_encode(GPtrArray *pool, const struct table *table, enum part part,
                                    uint32_t first, uint32_t end)
{
    Stored2__Table *out = message_new(pool, &stored2__table__descriptor);

    out->items = end - first;
    out->columns = pool_take(pool, table->width, sizeof(void *));
    for (uint32_t c = 0; c < table->width; c++) {
        Stored2__Column *column = out->columns[c] = message_new(pool, &stored2__column__descriptor);

        for (uint32_t i = first; i < end && !column->n_values; i++)
            column->n_values = table_at(table, i)[c] ? out->items : 0;
        column->values = pool_take(pool, column->n_values, sizeof(uint32_t));
        for (uint32_t i = first; i < first + column->n_values; i++)
            column->values[i - first] =
                (int32_t)step_flip(table, part, c, i, table_at(table, i)[c], false);
        if (column->n_values)
            out->n_columns = c + 1;
    }
    return out;
}

Stored2__Dictionary *columns_from_dictionary(GPtrArray *pool, const struct dictionary *dictionary,
                                             struct extent from, struct extent to)
{
    Stored2__Dictionary *out = message_new(pool, &stored2__dictionary__descriptor);
    GString *strings = g_string_new(NULL);

    for (uint32_t i = from.lengths[STRINGS]; i < to.lengths[STRINGS]; i++)
        g_string_append_c(g_string_append(strings, string_at(dictionary, i)), '\0');
    out->strings = (ProtobufCBinaryData){strings->len, (uint8_t *)strings->str};
    g_ptr_array_add(pool, g_string_free(strings, FALSE));
    out->n_tables = TABLES;
    out->tables = pool_take(pool, TABLES, sizeof(void *));
    for (enum part part = 0; part < TABLES; part++)
        out->tables[part] = table_encode(pool, &dictionary->tables[part], part, from.lengths[part],
                                         to.lengths[part]);
    return out;
}

static bool strings_decode(struct decoding *decoding, struct dictionary *dictionary,
                           ProtobufCBinaryData strings)
{
    uint64_t count = 0;

    for (size_t i = 0; i < strings.len; i++)
        count += !strings.data[i];
    if (!columns_spend(decoding, count) || (strings.len && strings.data[strings.len - 1]))
        return false;
    for (const char *text = (const char *)strings.data; count--; text += strlen(text) + 1) {
        const uint32_t next = dictionary_length(dictionary, STRINGS);

        if (dictionary_add_string(dictionary, text) != next)
            return false;
    }
    return true;
}

static bool table_decode(struct decoding *decoding, struct table *table, enum part part,
                         const Stored2__Table *stored)
{
    const uint32_t first = table->length;
    /* Only item 0 is all zeros, so no real table claims items without storing them. */
    bool backed = !stored->items;

    for (size_t c = 0; c < stored->n_columns; c++) {
        if (stored->columns[c]->n_values && stored->columns[c]->n_values != stored->items)
            return false;
        backed |= stored->columns[c]->n_values == stored->items;
    }
    if (!backed || !columns_spend(decoding, stored->items))
        return false;
    decoding->understood &= stored->n_columns <= table->width;
    table_extend(table, stored->items);
    for (uint32_t c = 0; c < MIN(stored->n_columns, table->width); c++)
        for (uint32_t i = 0; i < stored->columns[c]->n_values; i++)
            table_at(table, first + i)[c] =
                step_flip(table, part, c, first + i, stored->columns[c]->values[i], true);
    return true;
}

bool columns_to_dictionary(struct decoding *decoding, struct dictionary *dictionary,
                           const Stored2__Dictionary *stored)
{
    if (!strings_decode(decoding, dictionary, stored->strings))
        return false;
    decoding->understood &= stored->n_tables <= TABLES;
    for (enum part part = 0; part < MIN(stored->n_tables, TABLES); part++)
        if (!table_decode(decoding, &dictionary->tables[part], part, stored->tables[part]))
            return false;
    return dictionary_is_sound(dictionary);
}

static void amounts_encode(GPtrArray *pool, const GPtrArray *profiles, Stored2__Rows *out,
                           struct amount_column column)
{
    uint64_t *next = *column.values = pool_take(pool, out->n_key_step, sizeof(uint64_t));

    for (guint i = 0; i < profiles->len; i++) {
        const struct profile *profile = profiles->pdata[i];

        for (guint j = 0; j < profile->rows->len; j++, next++) {
            struct amount amount = g_array_index(profile->rows, struct summary_row, j).amount;

            amount.total -= amount.count * profile->period;
            *next = G_STRUCT_MEMBER(uint64_t, &amount, column.offset);
            if (*next)
                *column.length = out->n_key_step;
        }
    }
}

Stored2__Rows *columns_from_rows(GPtrArray *pool, const GPtrArray *profiles)
{
    Stored2__Rows *out = message_new(pool, &stored2__rows__descriptor);

    out->n_lengths = profiles->len;
    out->lengths = pool_take(pool, profiles->len, sizeof(uint32_t));
    for (guint i = 0; i < profiles->len; i++)
        out->n_key_step += out->lengths[i] = ((struct profile *)profiles->pdata[i])->rows->len;
    uint32_t *next = out->key_step = pool_take(pool, out->n_key_step, sizeof(uint32_t));

    for (guint i = 0; i < profiles->len; i++) {
        const struct summary_row *rows = (void *)((struct profile *)profiles->pdata[i])->rows->data;

        for (guint j = 0; j < out->lengths[i]; j++)
            *next++ = rows[j].key - (j ? rows[j - 1].key : 0);
    }
    for (int c = 0; c < AMOUNT_COLUMNS; c++)
        amounts_encode(pool, profiles, out, amount_column(out, c));
    return out;
}

static bool rows_decode(uint32_t keys, struct profile *profile, Stored2__Rows *stored, size_t first,
                        uint32_t length)
{
    struct summary_row *rows = (void *)g_array_set_size(profile->rows, length)->data;
    uint64_t key = 0;

    for (int c = 0; c < AMOUNT_COLUMNS; c++) {
        const struct amount_column column = amount_column(stored, c);

        for (uint32_t i = 0; *column.length && i < length; i++)
            G_STRUCT_MEMBER(uint64_t, &rows[i].amount, column.offset) = (*column.values)[first + i];
    }
    for (uint32_t i = 0; i < length; i++) {
        key += stored->key_step[first + i];
        rows[i].key = key;
        rows[i].amount.total += rows[i].amount.count * profile->period;
    }
    return key < keys;
}

bool columns_to_rows(struct decoding *decoding, uint32_t keys, const GPtrArray *profiles,
                     Stored2__Rows *stored)
{
    size_t first = 0;

    if (stored->n_lengths != profiles->len || !columns_spend(decoding, stored->n_key_step))
        return false;
    for (int c = 0; c < AMOUNT_COLUMNS; c++)
        if (*amount_column(stored, c).length &&
            *amount_column(stored, c).length != stored->n_key_step)
            return false;
    for (guint i = 0; i < profiles->len; first += stored->lengths[i++]) {
        if (stored->lengths[i] > stored->n_key_step - first)
            return false;
        if (!rows_decode(keys, profiles->pdata[i], stored, first, stored->lengths[i]))
            return false;
    }
    return first == stored->n_key_step;
}

struct placed_gauge {
    struct gauge gauge;
    uint32_t window;
};

/* By name, unit and way of merging. Any order of those will do. */
static int placed_compare(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct gauge, task));
}

static Stored2__Gauge *gauge_encode(GPtrArray *pool, const struct placed_gauge *values,
                                    size_t count)
{
    Stored2__Gauge *out = message_new(pool, &stored2__gauge__descriptor);

    out->name = values->gauge.name;
    out->unit = values->gauge.unit;
    out->merge = values->gauge.merge;
    out->n_window_step = out->n_task = out->n_value = count;
    out->window_step = pool_take(pool, count, sizeof(uint32_t));
    out->task = pool_take(pool, count, sizeof(uint32_t));
    out->value = pool_take(pool, count, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        out->window_step[i] = values[i].window - (i ? values[i - 1].window : 0);
        out->task[i] = values[i].gauge.task;
        out->value[i] = values[i].gauge.value;
    }
    return out;
}

Stored2__Gauges *columns_from_gauges(GPtrArray *pool, const GPtrArray *windows, bool of_tasks)
{
    Stored2__Gauges *out = message_new(pool, &stored2__gauges__descriptor);
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(struct placed_gauge));

    for (guint i = 0; i < windows->len; i++) {
        const GArray *gauges = ((const struct window *)windows->pdata[i])->gauges;

        for (guint j = 0; j < gauges->len; j++)
            if (!g_array_index(gauges, struct gauge, j).task == !of_tasks)
                g_array_append_vals(
                    placed, &(struct placed_gauge){g_array_index(gauges, struct gauge, j), i}, 1);
    }
    g_array_sort(placed, placed_compare); /* which is stable */
    const struct placed_gauge *all = (const struct placed_gauge *)placed->data;

    out->gauges = pool_take(pool, placed->len, sizeof(void *));
    for (guint first = 0, end = 1; first < placed->len; first = end++) {
        while (end < placed->len && !placed_compare(&all[first], &all[end]))
            end++;
        out->gauges[out->n_gauges++] = gauge_encode(pool, all + first, end - first);
    }
    return out;
}

static bool gauge_decode(const struct dictionary *dictionary, const GPtrArray *windows,
                         const Stored2__Gauge *stored)
{
    uint64_t window = 0;

    if (MAX(stored->name, stored->unit) >= dictionary_length(dictionary, STRINGS) ||
        stored->n_task != stored->n_value || stored->n_window_step != stored->n_value)
        return false;
    for (size_t i = 0; i < stored->n_value; i++) {
        const struct gauge gauge = {stored->name, stored->unit, stored->merge, stored->task[i],
                                    stored->value[i]};

        window += stored->window_step[i];
        if (window >= windows->len || gauge.task >= dictionary_length(dictionary, TASKS))
            return false;
        g_array_append_val(((struct window *)windows->pdata[window])->gauges, gauge);
    }
    return true;
}

bool columns_to_gauges(struct decoding *decoding, const struct dictionary *dictionary,
                       const GPtrArray *windows, const Stored2__Gauges *stored)
{
    for (size_t i = 0; i < stored->n_gauges; i++) {
        if (!columns_spend(decoding, stored->gauges[i]->n_value))
            return false;
        if (stored->gauges[i]->merge >= MERGES)
            decoding->understood = false;
        else if (!gauge_decode(dictionary, windows, stored->gauges[i]))
            return false;
    }
    for (guint i = 0; i < windows->len; i++)
        gauges_tidy(((struct window *)windows->pdata[i])->gauges);
    return true;
}
