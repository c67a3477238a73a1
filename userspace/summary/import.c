#include "summary/import.h"

void import_init(struct import *import, const struct dictionary *from, struct dictionary *to,
                 const struct projection *projection)
{
    *import = (struct import){.from = from, .to = to};
    if (projection)
        import->projection = *projection;
    for (enum part part = 0; part <= STRINGS; part++)
        import->copies[part] = g_new0(uint32_t, dictionary_length(from, part));
}

void import_clear(struct import *import)
{
    for (enum part part = 0; part <= STRINGS; part++)
        g_free(import->copies[part]);
}

/* The recursion is as deep as a stack, which DEEPEST_STACK bounds. */
uint32_t import_item(struct import *import, enum part part, uint32_t index)
{
    if (part == NUMBER || !index)
        return index;

    uint32_t *copy = &import->copies[part][index]; /* the new index plus one */
    if (!*copy && part == STRINGS) {
        *copy = 1 + dictionary_add_string(import->to, string_at(import->from, index));
    } else if (!*copy) {
        const struct table *table = &import->from->tables[part];
        uint32_t item[WIDEST_TABLE] = {0};

        for (uint32_t column = 0; column < table->width; column++)
            if (!(import->projection.dropped[part] >> column & 1))
                item[column] = import_item(import, dictionary_column(part, column),
                                           table_at(table, index)[column]);
        *copy = 1 + dictionary_add(import->to, part, item);
    }
    return *copy - 1;
}

void import_definition(struct import *import, struct profile *into, const struct profile *from)
{
    into->name = import_item(import, STRINGS, from->name);
    into->event = import_item(import, STRINGS, from->event);
    into->filter = import_item(import, STRINGS, from->filter);
    into->kind = from->kind;
    into->unit = import_item(import, STRINGS, from->unit);
    into->timed = from->timed;
    into->sized = from->sized;
    into->period = from->period;
    into->by_default = from->by_default;
}

static void import_causes(struct import *import, GArray *into, const GArray *from)
{
    for (guint i = 0; i < from->len; i++) {
        const struct cause *cause = &g_array_index(from, struct cause, i);

        causes_add(into, import_item(import, STRINGS, cause->name), cause->count);
    }
}

void import_losses(struct import *import, struct profile *into, const struct profile *from)
{
    into->filtered += from->filtered;
    into->heaviest = MAX(into->heaviest, from->heaviest);
    import_causes(import, into->degraded, from->degraded);
    import_causes(import, into->lost, from->lost);
}

void import_gauges(struct import *import, GArray *into, const GArray *from)
{
    for (guint i = 0; i < from->len; i++) {
        struct gauge gauge = g_array_index(from, struct gauge, i);

        gauge.name = import_item(import, STRINGS, gauge.name);
        gauge.unit = import_item(import, STRINGS, gauge.unit);
        gauge.task = import_item(import, TASKS, gauge.task);
        g_array_append_val(into, gauge);
    }
    gauges_tidy(into);
}

struct window *import_heading(struct import *import, const struct window *from)
{
    struct window *copy = window_new();
    const struct window empty = *copy;

    *copy = *from;
    copy->profiles = empty.profiles;
    copy->gauges = empty.gauges;
    copy->host = import_item(import, STRINGS, from->host);
    copy->machine = import_item(import, STRINGS, from->machine);
    copy->scope = import_item(import, STRINGS, from->scope);
    for (guint i = 0; i < from->profiles->len; i++)
        import_definition(import, window_add_profile(copy), from->profiles->pdata[i]);
    return copy;
}

struct window *import_window(struct import *import, const struct window *from)
{
    struct window *copy = import_heading(import, from);

    import_gauges(import, copy->gauges, from->gauges);
    for (guint i = 0; i < from->profiles->len; i++) {
        const struct profile *original = from->profiles->pdata[i];
        struct profile *profile = copy->profiles->pdata[i];

        import_losses(import, profile, original);
        g_array_append_vals(profile->rows, original->rows->data, original->rows->len);
        for (guint j = 0; j < profile->rows->len; j++) {
            struct summary_row *row = &g_array_index(profile->rows, struct summary_row, j);

            row->key = import_item(import, KEYS, row->key);
        }
        profile_tidy(profile);
    }
    return copy;
}
