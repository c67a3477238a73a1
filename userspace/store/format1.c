#include "store/format1.h"

#include "base/protobuf.h"
#include "summary.pb-c.h"

#include <zstd.h>

#define MOST_CAUSES 64
#define MOST_PROFILES 256
#define LATEST_TIME (INT64_C(250) * 365 * DAY)
#define ITEMS_IN_A_PROFILE 32
/* The digest is in a frame that zstd passes over, after a magic and a length. */
#define DIGEST_HEADER 8

static const char *const units[] = {UNIT_NANOSECONDS, UNIT_EVENTS};

/* Each table's columns are the first ones of the dictionary's. */
static const struct {
    enum part part;
    size_t offset;
    uint32_t width;
} tables[] = {
    {FILES, offsetof(Stored__Summary, files), 2},   {FRAMES, offsetof(Stored__Summary, frames), 8},
    {STACKS, offsetof(Stored__Summary, stacks), 2}, {TASKS, offsetof(Stored__Summary, tasks), 5},
    {WAITS, offsetof(Stored__Summary, waits), 6},   {KEYS, offsetof(Stored__Summary, keys), 4},
};

static const Stored__Table *table_in(const Stored__Summary *message, size_t index)
{
    return G_STRUCT_MEMBER(Stored__Table *, message, tables[index].offset);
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

static bool table_decode(struct table *table, enum part part, uint32_t width,
                         const Stored__Table *stored)
{
    bool backed = stored && !stored->items;

    if (!stored || stored->n_columns > width)
        return false;
    for (uint32_t c = 0; c < stored->n_columns; c++) {
        if (stored->columns[c]->n_values && stored->columns[c]->n_values != stored->items)
            return false;
        backed |= stored->columns[c]->n_values == stored->items;
    }
    /* Only item 0 is all zeros, so no real table claims items without storing them. */
    if (!backed)
        return false;

    table_extend(table, stored->items);
    for (uint32_t c = 0; c < stored->n_columns; c++) {
        for (uint32_t i = 1; i <= stored->columns[c]->n_values; i++) {
            const uint32_t step = stored->columns[c]->values[i - 1];

            table_at(table, i)[c] =
                part == STACKS && !c ? i - step : table_at(table, i - 1)[c] + step;
        }
    }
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
    const struct {
        const uint64_t *values;
        size_t length, offset;
    } columns[] = {{stored->count, stored->n_count, offsetof(struct amount, count)},
                   {stored->excess, stored->n_excess, offsetof(struct amount, total)},
                   {stored->min, stored->n_min, offsetof(struct amount, min)},
                   {stored->max, stored->n_max, offsetof(struct amount, max)},
                   {stored->open, stored->n_open, offsetof(struct amount, open)}};
    const size_t length = stored->n_key_step;
    uint32_t key = 0;

    if (length > dictionary_length(dictionary, KEYS))
        return false;
    g_array_set_size(profile->rows, length);
    struct summary_row *rows = (struct summary_row *)profile->rows->data;
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++) {
        if (columns[c].length && columns[c].length != length)
            return false;
        for (size_t i = 0; i < columns[c].length; i++)
            G_STRUCT_MEMBER(uint64_t, &rows[i].amount, columns[c].offset) = columns[c].values[i];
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

static bool profile_decode(struct dictionary *dictionary, struct profile *profile,
                           Stored__Profile *stored)
{
    if (!is_string(dictionary, stored->name) || !is_string(dictionary, stored->event) ||
        !is_string(dictionary, stored->filter) || stored->kind > KIND_WAITS ||
        stored->unit >= G_N_ELEMENTS(units))
        return false;
    profile->name = stored->name;
    profile->event = stored->event;
    profile->filter = stored->filter;
    profile->kind = stored->kind;
    profile->period = stored->period;
    profile->filtered = stored->filtered;
    if (!causes_decode(dictionary, profile->degraded, stored->degraded, stored->n_degraded))
        return false;
    if (!causes_decode(dictionary, profile->lost, stored->lost, stored->n_lost))
        return false;
    return rows_decode(dictionary, profile, stored);
}

/* After all else, as it adds strings, which the file's own indexes must not reach. */
static void window_complete(struct dictionary *dictionary, struct window *window,
                            const Stored__Window *stored)
{
    const uint64_t costs[] = {[GAUGE_LOOP_CPU] = stored->loop_cpu,
                              [GAUGE_PROGRAMS_CPU] = stored->programs_cpu,
                              [GAUGE_MEMORY] = stored->memory};

    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        if (costs[i])
            gauges_set_own(window->gauges, dictionary, i, costs[i]);
    for (size_t i = 0; i < stored->n_profiles; i++)
        profile_set_unit(window->profiles->pdata[i], dictionary, units[stored->profiles[i]->unit]);
}

static bool window_decode(struct summary *summary, const Stored__Window *stored)
{
    struct dictionary *dictionary = &summary->dictionary;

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

    for (size_t i = 0; i < stored->n_profiles; i++)
        if (!profile_decode(dictionary, window_add_profile(window), stored->profiles[i]))
            return false;
    return true;
}

/* Before any of its items takes memory. */
static bool message_is_too_large(Stored__Summary *message)
{
    uint64_t items = 0;

    for (size_t i = 0; i < message->strings.len; i++)
        items += !message->strings.data[i];
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        items += table_in(message, i) ? table_in(message, i)->items : 0;
    for (size_t i = 0; i < message->n_windows; i++)
        for (size_t j = 0; j < message->windows[i]->n_profiles; j++)
            items += ITEMS_IN_A_PROFILE + message->windows[i]->profiles[j]->n_key_step;
    return items > MOST_SEGMENT_ITEMS;
}

static bool message_decode(struct summary *summary, Stored__Summary *message)
{
    struct dictionary *dictionary = &summary->dictionary;

    if (!strings_decode(dictionary, message->strings))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (!table_decode(&dictionary->tables[tables[i].part], tables[i].part, tables[i].width,
                          table_in(message, i)))
            return false;
    if (!dictionary_is_sound(dictionary))
        return false;
    for (size_t i = 0; i < message->n_windows; i++)
        if (!window_decode(summary, message->windows[i]))
            return false;
    for (size_t i = 0; i < message->n_windows; i++)
        window_complete(dictionary, summary->windows->pdata[i], message->windows[i]);
    return true;
}

static GBytes *content_of(GBytes *body, bool stacks, bool *understood, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(body, &size);
    const size_t first = ZSTD_findFrameCompressedSize(data, size);
    const size_t rest = ZSTD_isError(first) ? 0 : size - first;

    if (rest && ZSTD_findFrameCompressedSize(data + first, rest) != rest)
        *understood = false;
    if (stacks || rest <= DIGEST_HEADER)
        return segment_decompress(data, size, error);
    return segment_decompress(data + first + DIGEST_HEADER, rest - DIGEST_HEADER, error);
}

struct summary *format1_decode(GBytes *body, bool stacks, bool *understood, GError **error)
{
    g_autoptr(GBytes) content = content_of(body, stacks, understood, error);

    if (!content)
        return NULL;
    Stored__Summary *message = message_unpack(&stored__summary__descriptor, content);
    g_autoptr(summary_t) summary = summary_new();
    const bool large = message && message_is_too_large(message);
    const bool sound = message && !large && message_decode(summary, message);

    *understood &= message_is_known((ProtobufCMessage *)message);
    message_free(message);
    if (sound)
        return g_steal_pointer(&summary);
    (large ? segment_fail_too_large : segment_fail_invalid)(error);
    return NULL;
}
