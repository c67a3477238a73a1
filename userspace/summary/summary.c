#include "summary/summary.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){
        .degraded = g_array_new(FALSE, FALSE, sizeof(struct cause)),
        .lost = g_array_new(FALSE, FALSE, sizeof(struct cause)),
        .rows = g_array_new(FALSE, TRUE, sizeof(struct summary_row)),
    };
}

void profile_clear(struct profile *profile)
{
    g_array_unref(profile->degraded);
    g_array_unref(profile->lost);
    g_array_unref(profile->rows);
}

void profile_set_unit(struct profile *profile, struct dictionary *dictionary, const char *unit)
{
    profile->unit = dictionary_add_string(dictionary, unit);
    profile->timed = g_str_equal(unit, UNIT_NANOSECONDS);
    profile->sized = g_str_equal(unit, UNIT_BYTES);
}

static void profile_free(void *profile)
{
    profile_clear(profile);
    g_free(profile);
}

static void window_free(void *item)
{
    struct window *window = item;

    g_ptr_array_unref(window->profiles);
    g_array_unref(window->gauges);
    g_free(window);
}

GPtrArray *windows_new(void)
{
    return g_ptr_array_new_with_free_func(window_free);
}

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);

    dictionary_init(&summary->dictionary);
    summary->windows = windows_new();
    summary->rollups = windows_new();
    summary->sources = g_ptr_array_new_with_free_func(g_free);
    return summary;
}

void summary_free(struct summary *summary)
{
    dictionary_clear(&summary->dictionary);
    g_ptr_array_unref(summary->windows);
    g_ptr_array_unref(summary->rollups);
    g_ptr_array_unref(summary->sources);
    g_free(summary);
}

struct window *window_new(void)
{
    struct window *window = g_new0(struct window, 1);

    window->profiles = g_ptr_array_new_with_free_func(profile_free);
    window->gauges = g_array_new(FALSE, FALSE, sizeof(struct gauge));
    return window;
}

struct window *summary_add_window(struct summary *summary)
{
    g_ptr_array_add(summary->windows, window_new());
    return summary->windows->pdata[summary->windows->len - 1];
}

struct profile *window_add_profile(struct window *window)
{
    struct profile *profile = g_new(struct profile, 1);

    profile_init(profile);
    g_ptr_array_add(window->profiles, profile);
    return profile;
}

struct span summary_span(const struct summary *summary)
{
    const GPtrArray *windows = summary->windows->len ? summary->windows : summary->rollups;
    struct span span = {INT64_MAX, INT64_MIN};

    for (guint i = 0; i < windows->len; i++) {
        const struct window *window = windows->pdata[i];

        span = span_union(span, (struct span){window->start, window->end});
    }
    return span;
}

uint64_t summary_items(const struct summary *summary)
{
    uint64_t items = dictionary_items(&summary->dictionary);

    for (guint i = 0; i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i];

        items += ITEMS_PER_PROFILE + window->gauges->len;
        for (guint j = 0; j < window->profiles->len; j++)
            items += ITEMS_PER_PROFILE + ((struct profile *)window->profiles->pdata[j])->rows->len;
    }
    return items;
}

bool profile_is_like(const struct profile *first, const struct profile *second)
{
    return first->name == second->name && first->filter == second->filter &&
           first->kind == second->kind && first->unit == second->unit;
}

static int entry_compare(const void *a, const void *b)
{
    const struct summary_row *left = a, *right = b;

    return COMPARE(left->key, right->key);
}

void profile_tidy(struct profile *profile)
{
    struct summary_row *rows = (struct summary_row *)profile->rows->data;
    guint kept = 0;

    g_array_sort(profile->rows, entry_compare);
    for (guint i = 0; i < profile->rows->len; i++) {
        if (kept && rows[kept - 1].key == rows[i].key)
            amount_add(&rows[kept - 1].amount, &rows[i].amount);
        else
            rows[kept++] = rows[i];
    }
    g_array_set_size(profile->rows, kept);
}

void amount_add(struct amount *sum, const struct amount *more)
{
    if (more->count) {
        sum->min = sum->count ? MIN(sum->min, more->min) : more->min;
        sum->max = MAX(sum->max, more->max);
    }
    sum->count += more->count;
    sum->total += more->total;
    sum->open += more->open;
}

uint64_t amount_longest(const struct amount *amount)
{
    const unsigned __int128 ended = (unsigned __int128)amount->count * amount->max;

    if (!amount->open || amount->total <= ended)
        return amount->max;
    return MAX(amount->max, (amount->total - ended) / amount->open);
}

void causes_add(GArray *causes, uint32_t name, uint64_t count)
{
    const struct cause cause = {name, count};

    for (guint i = 0; i < causes->len; i++) {
        if (g_array_index(causes, struct cause, i).name == name) {
            g_array_index(causes, struct cause, i).count += count;
            return;
        }
    }
    g_array_append_val(causes, cause);
}
