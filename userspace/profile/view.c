#include "profile/view.h"

static void view_profile_free(void *item)
{
    struct view_profile *profile = item;

    profile_clear(&profile->about);
    table_clear(&profile->cells);
    g_array_unref(profile->amounts);
    for (guint i = 0; i < profile->endings->len; i++)
        g_array_unref(g_array_index(profile->endings, struct ending, i).open);
    g_array_unref(profile->endings);
    g_free(profile);
}

static void id_free(void *id)
{
    g_bytes_unref(id);
}

struct view *view_new(const struct grouping *detail, const struct selection *selection,
                      const char *event)
{
    struct view *view = g_new0(struct view, 1);

    dictionary_init(&view->dictionary);
    table_init(&view->times, sizeof(int64_t) / sizeof(uint32_t));
    view->hosts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    view->profiles = g_ptr_array_new_with_free_func(view_profile_free);
    view->skipped = g_ptr_array_new_with_free_func(g_free);
    view->selection = selection;
    view->event = event;
    view->detail = *detail;
    view->seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, id_free, NULL);
    view->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return view;
}

void view_free(struct view *view)
{
    dictionary_clear(&view->dictionary);
    table_clear(&view->times);
    g_array_unref(view->hosts);
    g_ptr_array_unref(view->profiles);
    g_ptr_array_unref(view->skipped);
    g_hash_table_unref(view->seen);
    g_hash_table_unref(view->names);
    g_free(view);
}

int64_t view_time(const struct view *view, uint32_t time)
{
    int64_t when;

    memcpy(&when, table_at(&view->times, time), sizeof(when));
    return when;
}

/* The view's profile with the same definition. Different events or filters are never added up. */
static struct view_profile *view_profile_for(struct view *view, struct import *import,
                                             const struct profile *profile)
{
    const uint32_t name = import_item(import, STRINGS, profile->name);
    const uint32_t event = import_item(import, STRINGS, profile->event);
    const uint32_t filter = import_item(import, STRINGS, profile->filter);
    struct view_profile *sum;

    for (guint i = 0; i < view->profiles->len; i++) {
        sum = view->profiles->pdata[i];
        if (sum->about.name == name && sum->about.event == event && sum->about.filter == filter &&
            sum->about.kind == profile->kind && sum->about.unit == profile->unit) {
            if (sum->about.period != profile->period)
                sum->about.period = 0;
            return sum;
        }
    }
    sum = g_new0(struct view_profile, 1);
    profile_init(&sum->about);
    import_definition(import, &sum->about, profile);
    table_init(&sum->cells, sizeof(struct cell) / sizeof(uint32_t));
    sum->amounts = g_array_new(FALSE, TRUE, sizeof(struct amount));
    sum->endings = g_array_new(FALSE, FALSE, sizeof(struct ending));
    g_ptr_array_add(view->profiles, sum);
    return sum;
}

/*
 * A wait that is open at the end of ten windows in a row is still one wait. So unless windows are
 * kept apart, only a capture's latest counts. Returns NULL for any other.
 */
static GArray *view_replace_ending(struct view_profile *sum, const struct window_id *id)
{
    struct ending *ending = NULL;

    for (guint i = sum->endings->len; !ending && i-- > 0;)
        if (g_array_index(sum->endings, struct ending, i).capture == id->capture)
            ending = &g_array_index(sum->endings, struct ending, i);
    if (!ending) {
        const struct ending first = {id->capture, id->sequence,
                                     g_array_new(FALSE, FALSE, sizeof(struct entry))};

        g_array_append_val(sum->endings, first);
        return first.open;
    }
    if (ending->sequence > id->sequence)
        return NULL;
    for (guint i = 0; i < ending->open->len; i++) {
        const struct entry *open = &g_array_index(ending->open, struct entry, i);

        g_array_index(sum->amounts, struct amount, open->key).open -= open->amount.open;
        sum->selected.open -= open->amount.open;
    }
    ending->sequence = id->sequence;
    return g_array_set_size(ending->open, 0);
}

static void view_add_profile(struct view_profile *sum, struct import *import, const bool *kept,
                             const struct window *window, const struct profile *profile,
                             struct cell cell)
{
    const bool merges_open = profile->kind == KIND_WAITS && !cell.time;
    GArray *ending = merges_open ? view_replace_ending(sum, &window->id) : NULL;

    import_losses(import, &sum->about, profile);
    for (guint i = 0; i < profile->rows->len; i++) {
        struct entry row = g_array_index(profile->rows, struct entry, i);

        sum->total_all += row.amount.total;
        if (!kept[row.key])
            continue;
        cell.key = import_item(import, KEYS, row.key);
        row.key = table_intern(&sum->cells, &cell);
        if (row.key >= sum->amounts->len)
            g_array_set_size(sum->amounts, row.key + 1);
        if (merges_open && !ending)
            row.amount.open = 0;
        if (ending && row.amount.open)
            g_array_append_val(ending, row);
        amount_add(&g_array_index(sum->amounts, struct amount, row.key), &row.amount);
        amount_add(&sum->selected, &row.amount);
    }
}

static void view_add_host(struct view *view, uint32_t host)
{
    /* From the end, as one host's files come together. */
    for (guint i = view->hosts->len; i-- > 0;)
        if (g_array_index(view->hosts, uint32_t, i) == host)
            return;
    g_array_append_val(view->hosts, host);
}

static void view_add_window(struct view *view, struct import *import, const bool *kept,
                            const struct window *window)
{
    const uint32_t host = import_item(import, STRINGS, window->host);
    struct cell cell = {0};

    view->start = view->windows ? MIN(view->start, window->start) : window->start;
    view->end = MAX(view->end, window->end);
    view->windows++;
    view_add_host(view, host);
    if (grouping_find(&view->detail, BY_HOST) >= 0)
        cell.host = host;
    if (grouping_find(&view->detail, BY_TIME) >= 0) {
        uint32_t halves[2];

        memcpy(halves, &window->start, sizeof(halves));
        cell.time = table_intern(&view->times, halves);
    }
    for (guint i = 0; i < window->profiles->len; i++) {
        const struct profile *profile = window->profiles->pdata[i];
        const char *name = string_at(import->from, profile->name);

        if (!g_hash_table_contains(view->names, name))
            g_hash_table_add(view->names, g_strdup(name));
        if (view->event && g_ascii_strcasecmp(view->event, name))
            continue;
        struct view_profile *sum = view_profile_for(view, import, profile);
        sum->covered += (uint64_t)window->duration;
        view_add_profile(sum, import, kept, window, profile, cell);
    }
}

void view_add(struct view *view, const struct summary *summary, const GPtrArray *windows)
{
    const struct dictionary *from = &summary->dictionary;
    const struct projection projection = grouping_projection(&view->detail);
    g_autofree bool *kept = selection_apply(view->selection, from);
    struct import import;

    import_init(&import, from, &view->dictionary, &projection);
    for (guint i = 0; i < windows->len; i++) {
        const struct window *window = windows->pdata[i];

        if (selection_keeps_host(view->selection, string_at(from, window->host)) &&
            g_hash_table_add(view->seen, g_bytes_new(&window->id, sizeof(window->id))))
            view_add_window(view, &import, kept, window);
    }
    import_clear(&import);
}
