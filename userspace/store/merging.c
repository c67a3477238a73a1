#include "store/merging.h"

#include "base/children.h"
#include "base/error.h"
#include "store/summary_file.h"
#include "summary/merge.h"
#include "summary/rollup.h"

#define RESULT_TYPE "(assay)"
/* With fewer for each rollup, reading the windows is about as quick. */
#define WINDOWS_FOR_A_ROLLUP 4

static bool rollups_are_new(void *seen, G_GNUC_UNUSED const struct summary *summary,
                            const GPtrArray *rollups)
{
    for (guint i = 0; i < rollups->len; i++)
        if (window_set_meets(seen, rollups->pdata[i]))
            return false;
    return true;
}

/* A coarse window can be neither left out nor taken if only part of it has been seen. */
static bool windows_are_separable(const GPtrArray *windows, struct window_set *seen)
{
    for (guint i = 0; i < windows->len; i++)
        if (window_set_cuts(seen, windows->pdata[i]))
            return false;
    return true;
}

static void windows_roll_up(struct summary *summary)
{
    GPtrArray *rollups = rollups_of(&summary->dictionary, summary->windows);

    g_ptr_array_unref(summary->windows);
    summary->windows = rollups;
}

/* Adds a file's next segment to what came before, and sums them unless a window goes on. */
static bool segment_sum(struct summary *sum, struct summary_file *file, GError **error)
{
    g_autoptr(summary_t) next = summary_file_next(file, &WANTED_WHOLE, error);
    const guint first = sum->windows->len;

    if (!next)
        return false;
    summary_merge(sum, next, NULL);
    struct window **all = (struct window **)sum->windows->pdata;

    if (first && first < sum->windows->len && window_continues(all[first - 1], all[first])) {
        window_join_part(all[first - 1], all[first]);
        g_ptr_array_remove_index(sum->windows, first);
    }
    bool open = false;

    for (guint i = 0; i < sum->windows->len; i++) {
        const struct window *window = sum->windows->pdata[i];

        if (window->part ||
            (window->more_parts && (file->cursor.ended || i + 1 < sum->windows->len)))
            return fail(error, "a part of one of its windows is missing");
        open |= window->more_parts;
    }
    g_autoptr(GPtrArray) last = g_ptr_array_new();

    if (open)
        g_ptr_array_add(last, g_ptr_array_steal_index(sum->windows, sum->windows->len - 1));
    windows_roll_up(sum);
    g_ptr_array_extend(sum->windows, last, NULL, NULL);
    return summary_items(sum) <= MOST_SEGMENT_ITEMS || fail(error, MERGING_TOO_LARGE);
}

/* A file of several segments is too large to be merged, but not to be made coarser. */
static struct summary *input_read(GBytes *bytes, const struct wanted *wanted, bool coarsens,
                                  struct window_set *seen, GError **error)
{
    struct summary_file file = summary_file_of_bytes(bytes);
    g_autoptr(summary_t) summary = summary_file_next(&file, wanted, error);

    while (summary && coarsens && !file.cursor.ended)
        if (!segment_sum(summary, &file, error))
            return NULL;
    if (summary && !file.cursor.understood)
        (void)fail(error, "it holds something that this version does not know; upgrade aggprof");
    else if (summary && !file.cursor.ended)
        (void)fail(error, MERGING_TOO_LARGE);
    else if (summary && !windows_are_separable(summary->windows, seen))
        (void)fail(error, "another file holds part of one of its windows");
    return *error ? NULL : g_steal_pointer(&summary);
}

/* Whole, as what it holds is about to be deleted elsewhere. */
static void staying_note(GBytes *bytes, struct window_set *seen)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(summary_t) summary = input_read(bytes, &WANTED_WHOLE, true, seen, &cause);

    for (guint i = 0; summary && i < summary->windows->len; i++)
        window_set_add(seen, summary->windows->pdata[i]);
}

/* Returns false once it is full. */
static bool input_take(const struct merging *merging, guint index, struct summary *all,
                       struct window_set *seen, GVariantBuilder *problems)
{
    const bool sums = merging->role != FILE_COMPACTED;
    const struct wanted wanted = {true, true, true, NULL, sums ? rollups_are_new : NULL,
                                  seen, NULL};
    g_autoptr(GError) cause = NULL;
    g_autoptr(summary_t) input = input_read(merging->contents->pdata[index], &wanted,
                                            role_is_coarse(merging->role), seen, &cause);

    if (input && all->windows->len &&
        summary_items(all) + summary_items(input) > merging->most_items)
        return false;
    g_variant_builder_add(problems, "s", input ? "" : cause->message);
    if (input)
        summary_merge(all, input, seen);
    if (input && sums)
        windows_roll_up(all);
    if (input && merging->role == FILE_ROLLUP)
        g_ptr_array_add(all->sources, g_strdup(merging->names->pdata[index]));
    return true;
}

static void rollups_add(struct summary *all, enum file_role role)
{
    g_ptr_array_unref(all->rollups);
    all->rollups = rollups_of(&all->dictionary, all->windows);
    if (role == FILE_ROLLUP)
        g_ptr_array_set_size(all->windows, 0);
    else if (all->rollups->len * WINDOWS_FOR_A_ROLLUP > all->windows->len)
        g_ptr_array_set_size(all->rollups, 0);
}

/* Its sources are about to be deleted, and together they may have passed a limit of the format. */
static bool content_reads_back(GBytes *content)
{
    for (struct summary_file file = summary_file_of_bytes(content); !file.cursor.ended;) {
        g_autoptr(summary_t) segment = summary_file_next(&file, &WANTED_WHOLE, NULL);

        if (!segment)
            return false;
    }
    return true;
}

/* The child ends right after, so nothing is freed. */
static GBytes *merging_serve(const void *context)
{
    const struct merging *merging = context;
    struct summary *all = summary_new();
    struct window_set seen;
    GVariantBuilder problems;

    if (merging->confine && !merging->confine())
        return NULL;
    window_set_init(&seen);
    g_variant_builder_init(&problems, G_VARIANT_TYPE_STRING_ARRAY);
    for (guint i = 0; i < merging->staying->len; i++)
        staying_note(merging->staying->pdata[i], &seen);
    for (guint i = 0; i < merging->contents->len && input_take(merging, i, all, &seen, &problems);)
        i++;
    const char *name = all->windows->len ? filename_of(all, merging->role) : "";

    if (role_is_coarse(merging->role))
        rollups_make_coarse(all->windows);
    else
        rollups_add(all, merging->role);
    GBytes *content = summary_file_pack(all, PACK_SMALL);

    if (!content_reads_back(content))
        return NULL;
    return g_variant_get_data_as_bytes(
        g_variant_new("(ass@ay)", &problems, name,
                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, content, TRUE)));
}

struct merged *merging_run(const struct merging *merging, GError **error)
{
    g_autoptr(GBytes) bytes = child_call("aggprof-merge", merging_serve, merging, NULL, error);
    g_autoptr(GVariant) content = NULL;
    struct span span;
    enum file_role role;

    if (!bytes)
        return NULL;
    g_autoptr(GVariant) result =
        g_variant_new_from_bytes(G_VARIANT_TYPE(RESULT_TYPE), bytes, FALSE);
    g_autoptr(merged_t) merged = g_new(struct merged, 1);

    g_variant_get(result, "(^ass@ay)", &merged->problems, &merged->name, &content);
    merged->content = g_variant_get_data_as_bytes(content);
    const guint taken = g_strv_length(merged->problems);

    if (taken && taken <= merging->contents->len &&
        (!*merged->name || filename_parse(merged->name, &span, &role)))
        return g_steal_pointer(&merged);
    (void)fail(error, "its child gave a result that makes no sense");
    return NULL;
}

void merging_free(struct merged *merged)
{
    g_strfreev(merged->problems);
    g_free(merged->name);
    g_bytes_unref(merged->content);
    g_free(merged);
}
