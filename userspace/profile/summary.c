#include "profile/summary.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){
        .degraded = g_array_new(FALSE, FALSE, sizeof(struct cause)),
        .lost = g_array_new(FALSE, FALSE, sizeof(struct cause)),
        .rows = g_array_new(FALSE, TRUE, sizeof(struct entry)),
    };
}

void profile_clear(struct profile *profile)
{
    g_array_unref(profile->degraded);
    g_array_unref(profile->lost);
    g_array_unref(profile->rows);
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
    g_free(window);
}

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);

    dictionary_init(&summary->dictionary);
    summary->windows = g_ptr_array_new_with_free_func(window_free);
    return summary;
}

void summary_free(struct summary *summary)
{
    dictionary_clear(&summary->dictionary);
    g_ptr_array_unref(summary->windows);
    g_free(summary);
}

struct window *summary_add_window(struct summary *summary)
{
    struct window *window = g_new0(struct window, 1);

    window->profiles = g_ptr_array_new_with_free_func(profile_free);
    g_ptr_array_add(summary->windows, window);
    return window;
}

struct profile *window_add_profile(struct window *window)
{
    struct profile *profile = g_new(struct profile, 1);

    profile_init(profile);
    g_ptr_array_add(window->profiles, profile);
    return profile;
}

static int entry_compare(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;

    return (left->key > right->key) - (left->key < right->key);
}

void profile_tidy(struct profile *profile)
{
    struct entry *rows = (struct entry *)profile->rows->data;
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
