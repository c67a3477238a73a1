#include "summary/window_set.h"

#define CAPTURE_BYTES offsetof(struct window_id, sequence)
/* The last word is 1, so that none is the table's tuple of zeros. */
#define CAPTURE_WORDS (CAPTURE_BYTES / sizeof(uint32_t) + 1)

static int run_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const struct run *left = a, *right = b;

    return (left->first > right->last) - (left->last < right->first);
}

void window_set_init(struct window_set *set)
{
    table_init(&set->captures, CAPTURE_WORDS);
    set->runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_tree_unref);
}

void window_set_clear(struct window_set *set)
{
    table_clear(&set->captures);
    g_ptr_array_unref(set->runs);
}

static GTree *runs_of(struct window_set *set, const struct window *window)
{
    uint32_t words[CAPTURE_WORDS] = {[CAPTURE_WORDS - 1] = 1};

    memcpy(words, &window->id, CAPTURE_BYTES);
    const uint32_t capture = table_intern(&set->captures, words) - 1;

    if (capture == set->runs->len)
        g_ptr_array_add(set->runs, g_tree_new_full(run_compare, NULL, g_free, NULL));
    return set->runs->pdata[capture];
}

bool window_set_meets(struct window_set *set, const struct window *window)
{
    const struct run run = window_run(window);

    return g_tree_lookup(runs_of(set, window), &run);
}

bool window_set_cuts(struct window_set *set, const struct window *window)
{
    GTree *runs = runs_of(set, window);
    const struct run run = window_run(window), *held;

    for (uint64_t next = run.first; (held = g_tree_lookup(runs, &(struct run){next, next}));
         next = held->last + 1)
        if (held->last >= run.last)
            return false;
    return g_tree_lookup(runs, &run);
}

bool window_set_add(struct window_set *set, const struct window *window)
{
    GTree *runs = runs_of(set, window);
    const struct run run = window_run(window);

    if (g_tree_lookup(runs, &run))
        return false;
    /* Windows mostly come in order, so a long history is a few runs. */
    struct run *before =
        run.first ? g_tree_lookup(runs, &(struct run){run.first - 1, run.first - 1}) : NULL;

    if (before) {
        before->last = run.last;
    } else {
        struct run *kept = g_memdup2(&run, sizeof(run));

        g_tree_insert(runs, kept, kept);
    }
    return true;
}
