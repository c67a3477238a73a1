#include "store/compaction.h"

#include "base/error.h"
#include "base/files.h"
#include "hash.h"
#include "store/merging.h"
#include "store/summary_file.h"

#include <fcntl.h>
#include <unistd.h>

/* Of files that are handed to one child. Its limit on items is reached well before. */
#define BATCH_BYTES (32 * MIB)
/* A day of fewer files is quick to read as it is. */
#define FILES_FOR_A_ROLLUP 6

/* The files of one hour or one day. */
struct period {
    int64_t number;
    GPtrArray *files, *rollups; /* of struct stored_file */
};

static void period_free(void *item)
{
    struct period *period = item;

    g_ptr_array_unref(period->files);
    g_ptr_array_unref(period->rollups);
    g_free(period);
}

static int period_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Those of that length which have ended, oldest first. */
static GTree *periods_of(const struct listing *listing, int64_t length, int64_t before)
{
    GTree *all = g_tree_new_full(period_compare, NULL, NULL, period_free);

    for (const GList *each = listing->files.head; each; each = each->next) {
        const struct stored_file *file = each->data;
        const int64_t number = listing_period(file, length);
        struct period *period = g_tree_lookup(all, &number);

        if (number >= before / length)
            continue;
        if (!period) {
            period = g_new(struct period, 1);
            *period = (struct period){number, g_ptr_array_new(), g_ptr_array_new()};
            g_tree_insert(all, &period->number, period);
        }
        g_ptr_array_add(file->role == FILE_ROLLUP ? period->rollups : period->files, each->data);
    }
    return all;
}

/* A file that is already merged is taken again only with one that came later or was left over. */
static bool hour_is_due(const struct period *hour)
{
    for (guint i = 0; hour->files->len > 1 && i < hour->files->len; i++)
        if (((const struct stored_file *)hour->files->pdata[i])->role == FILE_WINDOWS)
            return true;
    return false;
}

/*
 * What the day's rollup is called if it is up to date; NULL if it should have none. Expiry would
 * outdate that of the oldest day every hour.
 */
static char *day_rollup_name(const struct period *day, const struct listing *listing)
{
    struct span span = {INT64_MAX, INT64_MIN};
    uint64_t id = HASH_SEED;

    if (day->files->len < FILES_FOR_A_ROLLUP || day->files->pdata[0] == listing->files.head->data)
        return NULL;
    for (guint i = 0; i < day->files->len; i++) {
        const struct stored_file *file = day->files->pdata[i];

        span = span_union(span, file->span);
        id = name_hash(id, file->name);
    }
    return filename_format(span, id, FILE_ROLLUP);
}

static bool day_is_due(const struct period *day, const char *name)
{
    const struct stored_file *first = day->rollups->len ? day->rollups->pdata[0] : NULL;

    return day->rollups->len > 1 || g_strcmp0(name, first ? first->name : NULL) != 0;
}

bool compaction_is_due(const struct listing *listing, int64_t before)
{
    g_autoptr(GTree) hours = periods_of(listing, HOUR, before);
    g_autoptr(GTree) days = periods_of(listing, DAY, before);

    for (GTreeNode *each = g_tree_node_first(hours); each; each = g_tree_node_next(each))
        if (hour_is_due(g_tree_node_value(each)))
            return true;
    for (GTreeNode *each = g_tree_node_first(days); each; each = g_tree_node_next(each)) {
        g_autofree char *name = day_rollup_name(g_tree_node_value(each), listing);

        if (day_is_due(g_tree_node_value(each), name))
            return true;
    }
    return false;
}

struct batch {
    const struct compaction *compaction;
    int directory;
    struct merging merging;
    GArray *places; /* of its inputs, among the period's files */
};

static void batch_leave(const struct batch *batch, const char *name, const char *problem)
{
    /* The hour's turn has said so already, or the file is of no hour that needs merging. */
    if (batch->merging.role == FILE_COMPACTED && !g_str_equal(problem, MERGING_TOO_LARGE))
        g_ptr_array_add(batch->compaction->left, g_strdup_printf("%s: %s", name, problem));
}

/* Loads files from `first` on. Returns the place after the last that it looked at. */
static guint batch_load(struct batch *batch, const GPtrArray *files, guint first)
{
    int64_t bytes = 0;
    guint i = first;

    g_ptr_array_set_size(batch->merging.names, 0);
    g_ptr_array_set_size(batch->merging.contents, 0);
    g_array_set_size(batch->places, 0);
    for (; i < files->len && bytes < BATCH_BYTES; i++) {
        const struct stored_file *file = files->pdata[i];
        g_autoptr(GError) cause = NULL;

        if (file->role == FILE_COMPACTED && file->size > BATCH_BYTES)
            continue;
        auto_close int fd = listing_open(batch->directory, file);

        if (fd < 0 && errno != ENOENT)
            batch_leave(batch, file->name, g_strerror(errno));
        GBytes *content = fd < 0 ? NULL : summary_file_load(fd, &cause);

        if (cause)
            batch_leave(batch, file->name, cause->message);
        if (!content)
            continue;
        g_ptr_array_add(batch->merging.names, (void *)file->name);
        g_ptr_array_add(batch->merging.contents, content);
        g_array_append_val(batch->places, i);
        bytes += file->size;
    }
    return i;
}

static bool batch_write(const struct batch *batch, const char *name, GBytes *content,
                        GError **error)
{
    struct file_attributes attributes = {.mode = STORE_FILE_MODE, .durable = true};
    struct stat status;

    /* Whoever could read the files that it stands for must be able to read it. */
    if (!fstatat(batch->directory, batch->merging.names->pdata[0], &status, AT_SYMLINK_NOFOLLOW))
        attributes = (struct file_attributes){status.st_mode & 0666, true, true, status.st_uid,
                                              status.st_gid};
    return file_replace(batch->directory, name, content, &attributes) ||
           fail(error, "cannot write %s: %s; free some space or fix the directory", name,
                g_strerror(errno));
}

static struct merged *batch_merge(const struct batch *batch, GError **error)
{
    struct merged *merged = merging_run(&batch->merging, error);

    if (!merged)
        g_prefix_error(error, "cannot merge the files from %s on, which stay as they are: ",
                       (const char *)batch->merging.names->pdata[0]);
    return merged;
}

/* The name comes from the windows alone, so a file that is left alone can have it too. */
static bool batch_would_overwrite(const struct batch *batch, const struct merged *merged)
{
    for (guint i = 0; merged->problems[i]; i++)
        if (*merged->problems[i] && g_str_equal(batch->merging.names->pdata[i], merged->name))
            return true;
    return false;
}

static bool batch_replace(const struct batch *batch, const struct merged *merged, GError **error)
{
    const bool replaces = *merged->name && !batch_would_overwrite(batch, merged);

    if (replaces && !batch_write(batch, merged->name, merged->content, error))
        return false;
    for (guint i = 0; merged->problems[i]; i++) {
        const char *name = batch->merging.names->pdata[i];

        if (*merged->problems[i])
            batch_leave(batch, name, merged->problems[i]);
        else if (replaces && !g_str_equal(name, merged->name))
            unlinkat(batch->directory, name, 0);
    }
    return true;
}

static bool hour_merge(struct batch *batch, const GPtrArray *files, GError **error)
{
    batch->merging.role = FILE_COMPACTED;
    for (guint next = 0; next < files->len;) {
        next = batch_load(batch, files, next);
        if (!batch->places->len)
            continue;
        g_autoptr(merged_t) merged = batch_merge(batch, error);

        if (!merged || !batch_replace(batch, merged, error))
            return false;
        if (g_strv_length(merged->problems) < batch->places->len)
            next = g_array_index(batch->places, guint, g_strv_length(merged->problems));
    }
    return true;
}

/* A rollup of only the day's first files is of use too, as a query reads the others. */
static bool day_roll_up(struct batch *batch, const struct period *day, const char *name,
                        GError **error)
{
    for (guint i = 0; i < day->rollups->len; i++)
        unlinkat(batch->directory, ((const struct stored_file *)day->rollups->pdata[i])->name, 0);
    if (!name)
        return true;
    batch->merging.role = FILE_ROLLUP;
    batch_load(batch, day->files, 0);
    if (!batch->places->len)
        return true;
    g_autoptr(merged_t) merged = batch_merge(batch, error);

    return merged && batch_write(batch, name, merged->content, error);
}

/* `first` keeps the first error. */
static void periods_compact(struct batch *batch, int64_t length, GError **first)
{
    struct listing listing = {0};

    listing_list(&listing, batch->directory);
    GTree *periods = periods_of(&listing, length, batch->compaction->before);

    for (GTreeNode *each = g_tree_node_first(periods); each; each = g_tree_node_next(each)) {
        const struct period *period = g_tree_node_value(each);
        g_autofree char *name = length == DAY ? day_rollup_name(period, &listing) : NULL;

        if (length == HOUR && hour_is_due(period))
            hour_merge(batch, period->files, *first ? NULL : first);
        if (length == DAY && day_is_due(period, name))
            day_roll_up(batch, period, name, *first ? NULL : first);
    }
    g_tree_unref(periods);
    listing_clear(&listing);
}

bool compaction_run(const struct compaction *compaction, int directory, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
    struct batch batch = {
        compaction,
        directory,
        {FILE_COMPACTED, names, contents, compaction->most_items, compaction->confine},
        places};
    GError *first = NULL;

    periods_compact(&batch, HOUR, &first);
    periods_compact(&batch, DAY, &first);
    if (first)
        g_propagate_error(error, first);
    return !first;
}
