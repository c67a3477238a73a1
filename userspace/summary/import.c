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
    into->unit = from->unit;
    into->period = from->period;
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
    import_causes(import, into->degraded, from->degraded);
    import_causes(import, into->lost, from->lost);
}
