#include "summary/merge.h"
#include "summary/ordering.h"

static void profile_merge(struct import *import, struct profile *into, const struct profile *from)
{
    import_definition(import, into, from);
    import_losses(import, into, from);
    for (guint i = 0; i < from->rows->len; i++) {
        struct summary_row row = g_array_index(from->rows, struct summary_row, i);

        row.key = import_item(import, KEYS, row.key);
        g_array_append_val(into->rows, row);
    }
    profile_tidy(into);
}

static void summary_copy(struct summary *into, const struct summary *from, struct table *seen,
                         const struct projection *projection, bool ordered)
{
    struct import import;

    import_init(&import, &from->dictionary, &into->dictionary, projection);
    if (ordered)
        ordering_import(&import);
    for (guint i = 0; i < from->windows->len; i++) {
        const struct window *window = from->windows->pdata[i];

        if (seen && !window_ids_add(seen, &window->id))
            continue;
        struct window *copy = summary_add_window(into);
        GPtrArray *profiles = copy->profiles;

        *copy = *window;
        copy->profiles = profiles;
        copy->host = import_item(&import, STRINGS, window->host);
        copy->machine = import_item(&import, STRINGS, window->machine);
        copy->scope = import_item(&import, STRINGS, window->scope);
        for (guint j = 0; j < window->profiles->len; j++)
            profile_merge(&import, window_add_profile(copy), window->profiles->pdata[j]);
    }
    import_clear(&import);
}

void summary_merge(struct summary *into, const struct summary *from, struct table *seen)
{
    summary_copy(into, from, seen, NULL, false);
}

struct summary *summary_ordered(const struct summary *summary)
{
    struct summary *copy = summary_new();

    summary_copy(copy, summary, NULL, NULL, true);
    return copy;
}

struct summary *summary_digest(const struct summary *summary)
{
    const struct projection without_stacks = {{[KEYS] = 1U << COLUMN(key, stack)}};
    struct summary *digest = summary_new();

    summary_copy(digest, summary, NULL, &without_stacks, false);
    return digest;
}
