#include "base/error.h"
#include "base/units.h"
#include "store/codec.h"
#include "store/columns.h"

/* A few bytes of protobuf can stand for a large empty message. Real files stay far below this. */
#define MEMORY_PER_BYTE 24
#define MEMORY_AT_LEAST MIB
#define MEMORY_AT_MOST (512 * MIB)
#define MOST_CAUSES 64
#define MOST_PROFILES 256
#define LATEST_TIME (INT64_C(250) * 365 * DAY)

static void *budget_take(void *context, size_t size)
{
    size_t *left = context;

    if (size > *left)
        return NULL;
    *left -= size;
    return g_malloc(MAX(size, 1));
}

static void budget_free(G_GNUC_UNUSED void *context, void *memory)
{
    g_free(memory);
}

static bool strings_decode(struct dictionary *dictionary, ProtobufCBinaryData strings)
{
    if (strings.len && strings.data[strings.len - 1])
        return false;
    for (size_t at = 0; at < strings.len;) {
        const char *text = (const char *)strings.data + at;
        const uint32_t next = dictionary_length(dictionary, STRINGS);

        if (dictionary_add_string(dictionary, text) != next)
            return false;
        at += strlen(text) + 1;
    }
    return true;
}

static bool table_decode(struct table *table, enum part part, const Stored__Table *stored)
{
    bool backed = stored && !stored->items;

    if (!stored || stored->n_columns > table->width)
        return false;
    for (uint32_t c = 0; c < stored->n_columns; c++) {
        if (stored->columns[c]->n_values && stored->columns[c]->n_values != stored->items)
            return false;
        backed |= stored->columns[c]->n_values == stored->items;
    }
    /* Only item 0 is all zeros, so no real table claims items without storing them. */
    if (!backed)
        return false;

    table_resize(table, stored->items + 1);
    for (uint32_t c = 0; c < stored->n_columns; c++)
        for (uint32_t i = 1; i <= stored->columns[c]->n_values; i++)
            table_at(table, i)[c] =
                stored_value(table, part, c, i, stored->columns[c]->values[i - 1]);
    return true;
}

static bool is_string(const struct dictionary *dictionary, uint32_t index)
{
    return index < dictionary_length(dictionary, STRINGS);
}

static bool causes_decode(const struct dictionary *dictionary, GArray *causes,
                          Stored__Cause *const *stored, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (i >= MOST_CAUSES || !is_string(dictionary, stored[i]->name))
            return false;
        causes_add(causes, stored[i]->name, stored[i]->count);
    }
    return true;
}

static bool rows_decode(const struct dictionary *dictionary, struct profile *profile,
                        Stored__Profile *stored)
{
    const size_t length = stored->n_key_step;
    uint32_t key = 0;

    if (length > dictionary_length(dictionary, KEYS))
        return false;
    g_array_set_size(profile->rows, length);
    struct summary_row *rows = (struct summary_row *)profile->rows->data;
    for (int c = 0; c < AMOUNT_COLUMNS; c++) {
        const struct amount_column column = stored_amounts(stored, c);

        if (*column.length && *column.length != length)
            return false;
        for (size_t i = 0; i < *column.length; i++)
            G_STRUCT_MEMBER(uint64_t, &rows[i].amount, column.offset) = (*column.values)[i];
    }
    for (size_t i = 0; i < length; i++) {
        key += stored->key_step[i];
        if (key >= dictionary_length(dictionary, KEYS))
            return false;
        rows[i].key = key;
        rows[i].amount.total += rows[i].amount.count * profile->period;
    }
    return true;
}

static bool profile_decode(const struct dictionary *dictionary, struct profile *profile,
                           Stored__Profile *stored)
{
    profile->name = stored->name;
    profile->event = stored->event;
    profile->filter = stored->filter;
    profile->kind = stored->kind;
    profile->unit = stored->unit;
    profile->period = stored->period;
    profile->filtered = stored->filtered;
    return is_string(dictionary, stored->name) && is_string(dictionary, stored->event) &&
           is_string(dictionary, stored->filter) && stored->kind <= KIND_WAITS &&
           stored->unit <= UNIT_EVENTS &&
           causes_decode(dictionary, profile->degraded, stored->degraded, stored->n_degraded) &&
           causes_decode(dictionary, profile->lost, stored->lost, stored->n_lost) &&
           rows_decode(dictionary, profile, stored);
}

static bool window_decode(struct summary *summary, const Stored__Window *stored)
{
    const struct dictionary *dictionary = &summary->dictionary;

    if (stored->boot.len != ID_BYTES || stored->start < 0 || stored->end < stored->start ||
        stored->end > LATEST_TIME || stored->duration < 0 || stored->n_profiles > MOST_PROFILES ||
        !is_string(dictionary, stored->host) || !is_string(dictionary, stored->machine))
        return false;

    struct window *window = summary_add_window(summary);
    memcpy(window->id.boot, stored->boot.data, ID_BYTES);
    window->id.capture = stored->capture;
    window->id.sequence = stored->sequence;
    window->start = stored->start;
    window->end = stored->end;
    window->duration = stored->duration;
    window->host = stored->host;
    window->machine = stored->machine;
    window->cpus = stored->cpus;
    window->command = stored->command;
    window->cost = (struct cost){stored->loop_cpu, stored->programs_cpu, stored->memory};
    for (size_t i = 0; i < stored->n_profiles; i++)
        if (!profile_decode(dictionary, window_add_profile(window), stored->profiles[i]))
            return false;
    return true;
}

/* Counts no more than summary_items will, before any of them takes memory. */
static bool message_is_too_large(Stored__Summary *message)
{
    uint64_t items = 0;

    for (size_t i = 0; i < message->strings.len; i++)
        items += !message->strings.data[i];
    for (enum part table = 0; table < TABLES; table++)
        items += *stored_table(message, table) ? (*stored_table(message, table))->items : 0;
    for (size_t i = 0; i < message->n_windows; i++)
        for (size_t j = 0; j < message->windows[i]->n_profiles; j++)
            items += ITEMS_PER_PROFILE + message->windows[i]->profiles[j]->n_key_step;
    return items > MOST_SUMMARY_ITEMS;
}

static bool message_decode(struct summary *summary, Stored__Summary *message)
{
    struct dictionary *dictionary = &summary->dictionary;
    bool sound = strings_decode(dictionary, message->strings);

    for (enum part table = 0; sound && table < TABLES; table++)
        sound = table_decode(&dictionary->tables[table], table, *stored_table(message, table));
    sound = sound && dictionary_is_sound(dictionary);
    for (size_t i = 0; sound && i < message->n_windows; i++)
        sound = window_decode(summary, message->windows[i]);
    return sound;
}

struct summary *summary_decode(const void *data, size_t size, GError **error)
{
    size_t budget = MIN(MEMORY_AT_LEAST + MEMORY_PER_BYTE * size, MEMORY_AT_MOST);
    ProtobufCAllocator allocator = {budget_take, budget_free, &budget};
    Stored__Summary *message = stored__summary__unpack(&allocator, size, data);
    g_autoptr(summary_t) summary = summary_new();
    const bool large = message && message_is_too_large(message);
    const bool sound = message && !large && message_decode(summary, message);

    stored__summary__free_unpacked(message, &allocator);
    if (sound)
        return g_steal_pointer(&summary);
    if (large)
        (void)fail(error, "it would expand past the limit of %d rows and names",
                   MOST_SUMMARY_ITEMS);
    else
        (void)fail(error, "its content is not a valid summary");
    return NULL;
}
