#include "summary/merge.h"

#include "summary/import.h"

void summary_merge(struct summary *into, const struct summary *from, struct window_set *seen)
{
    struct import import;

    import_init(&import, &from->dictionary, &into->dictionary, NULL);
    for (guint i = 0; i < from->windows->len; i++)
        if (!seen || window_set_add(seen, from->windows->pdata[i]))
            g_ptr_array_add(into->windows, import_window(&import, from->windows->pdata[i]));
    import_clear(&import);
}

bool window_continues(const struct window *whole, const struct window *part)
{
    return whole->more_parts && part->part && !memcmp(&whole->id, &part->id, sizeof(part->id));
}

/* Each part has all of the window's profiles, in the same order. */
void window_join_part(struct window *whole, const struct window *part)
{
    for (guint i = 0; i < MIN(whole->profiles->len, part->profiles->len); i++) {
        const GArray *rows = ((const struct profile *)part->profiles->pdata[i])->rows;

        g_array_append_vals(((struct profile *)whole->profiles->pdata[i])->rows, rows->data,
                            rows->len);
        profile_tidy(whole->profiles->pdata[i]);
    }
    whole->more_parts = part->more_parts;
}

struct splitter {
    const struct summary *whole;
    uint64_t most_items;
    void (*take)(void *context, const struct summary *piece, bool last);
    void *context;
    struct summary *piece;
    struct import import;
    uint64_t rows; /* of the piece, with what its windows count as */
};

static void piece_begin(struct splitter *splitter)
{
    splitter->piece = summary_new();
    splitter->rows = 0;
    import_init(&splitter->import, &splitter->whole->dictionary, &splitter->piece->dictionary,
                NULL);
}

static void piece_end(struct splitter *splitter, bool last)
{
    const GPtrArray *windows = splitter->piece->windows;

    for (guint i = 0; i < windows->len; i++)
        for (guint j = 0; j < ((struct window *)windows->pdata[i])->profiles->len; j++)
            profile_tidy(((struct window *)windows->pdata[i])->profiles->pdata[j]);
    import_clear(&splitter->import);
    splitter->take(splitter->context, splitter->piece, last);
    summary_free(splitter->piece);
}

static bool piece_is_full(const struct splitter *splitter)
{
    return splitter->rows + dictionary_items(&splitter->piece->dictionary) >= splitter->most_items;
}

static struct window *part_begin(struct splitter *splitter, const struct window *window,
                                 uint32_t number)
{
    if (splitter->rows && piece_is_full(splitter)) {
        piece_end(splitter, false);
        piece_begin(splitter);
    }
    struct window *part = import_heading(&splitter->import, window);

    part->part = number;
    g_ptr_array_add(splitter->piece->windows, part);
    splitter->rows += ITEMS_PER_PROFILE * (window->profiles->len + 1);
    return part;
}

static void window_split(struct splitter *splitter, const struct window *window)
{
    struct window *part = part_begin(splitter, window, 0);

    import_gauges(&splitter->import, part->gauges, window->gauges);
    splitter->rows += window->gauges->len;
    for (guint i = 0; i < window->profiles->len; i++)
        import_losses(&splitter->import, part->profiles->pdata[i], window->profiles->pdata[i]);
    for (guint i = 0; i < window->profiles->len; i++) {
        const GArray *rows = ((const struct profile *)window->profiles->pdata[i])->rows;

        for (guint j = 0; j < rows->len; j++) {
            struct summary_row row = g_array_index(rows, struct summary_row, j);

            if (piece_is_full(splitter)) {
                part->more_parts = true;
                part = part_begin(splitter, window, part->part + 1);
            }
            row.key = import_item(&splitter->import, KEYS, row.key);
            g_array_append_val(((struct profile *)part->profiles->pdata[i])->rows, row);
            splitter->rows++;
        }
    }
}

void summary_split(const struct summary *summary, uint64_t most_items,
                   void (*take)(void *context, const struct summary *piece, bool last),
                   void *context)
{
    struct splitter splitter = {summary, most_items, take, .context = context};

    piece_begin(&splitter);
    for (guint i = 0; i < summary->windows->len; i++)
        window_split(&splitter, summary->windows->pdata[i]);
    piece_end(&splitter, true);
}
