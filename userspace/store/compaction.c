#include "store/compaction.h"

#include "base/error.h"
#include "base/files.h"
#include "store/envelope.h"
#include "summary/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct batch {
    const struct compaction *compaction;
    int directory;
    struct summary *summary;
    struct table seen;
    GPtrArray *sources; /* of struct stored_file */
};

/* Names round outwards, and a window that is cut on the hour may start or end just off it. */
static int64_t hour_of(const struct stored_file *file)
{
    return (file->span.start + (file->span.end - file->span.start) / 2) / HOUR;
}

/* A file that is already merged is taken again only for a window that came later or was left over.
 */
static bool file_wants_merging(const struct stored_file *file, int64_t before)
{
    return !filename_is_compacted(file->name) && (hour_of(file) + 1) * HOUR <= before;
}

static int hour_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(hour_of(a), hour_of(b));
}

static void files_free(void *files)
{
    g_ptr_array_unref(files);
}

/* The files of each hour that has work to do, by hour. */
static GTree *hours_due(const struct listing *listing, int64_t before)
{
    g_autoptr(GTree) all = g_tree_new_full(hour_compare, NULL, NULL, files_free);
    GTree *due = g_tree_new_full(hour_compare, NULL, NULL, files_free);

    for (const GList *each = listing->files.head; each; each = each->next) {
        GPtrArray *files = g_tree_lookup(all, each->data);

        if (!files)
            g_tree_insert(all, each->data, files = g_ptr_array_new());
        g_ptr_array_add(files, each->data);
    }
    for (const GList *each = listing->files.head; each; each = each->next) {
        GPtrArray *files = g_tree_lookup(all, each->data);

        if (files->len > 1 && file_wants_merging(each->data, before))
            g_tree_insert(due, each->data, g_ptr_array_ref(files));
    }
    return due;
}

bool compaction_is_due(const struct listing *listing, int64_t before)
{
    g_autoptr(GTree) due = hours_due(listing, before);

    return g_tree_nnodes(due) > 0;
}

static void batch_begin(struct batch *batch)
{
    batch->summary = summary_new();
    batch->sources = g_ptr_array_new();
    window_ids_init(&batch->seen);
}

static void batch_end(struct batch *batch)
{
    summary_free(batch->summary);
    g_ptr_array_unref(batch->sources);
    table_clear(&batch->seen);
}

static bool batch_write(const struct batch *batch, GError **error)
{
    struct file_attributes attributes = {.mode = STORE_FILE_MODE, .durable = true};
    struct stat status;

    if (!batch->summary->windows->len)
        return true;
    g_autofree char *name = filename_of(batch->summary, true);
    const struct stored_file *first = batch->sources->pdata[0];

    if (batch->sources->len == 1 && g_str_equal(first->name, name))
        return true;
    g_autoptr(summary_t) ordered = summary_ordered(batch->summary);
    g_autoptr(GBytes) bytes = envelope_pack(ordered, PACK_SMALL, error);

    if (!bytes)
        return false;
    /* Whoever could read the files that it replaces must be able to read it. */
    if (!fstatat(batch->directory, first->name, &status, AT_SYMLINK_NOFOLLOW))
        attributes = (struct file_attributes){status.st_mode & 0666, true, true, status.st_uid,
                                              status.st_gid};
    if (!file_replace(batch->directory, name, bytes, &attributes))
        return fail(error, "cannot write %s: %s; free some space or fix the directory", name,
                    g_strerror(errno));
    for (guint i = 0; i < batch->sources->len; i++) {
        const struct stored_file *source = batch->sources->pdata[i];

        if (!g_str_equal(source->name, name))
            unlinkat(batch->directory, source->name, 0);
    }
    return true;
}

/* What cannot be read, as a later version's file, is left as it is. */
static struct summary *batch_read(const struct batch *batch, const struct stored_file *file)
{
    g_autoptr(GError) error = NULL;
    auto_close int fd = listing_open(batch->directory, file);
    const int cause = errno;
    struct summary *summary = fd < 0 ? NULL : envelope_read(fd, &error);

    if (!summary && batch->compaction->damaged && (error || cause != ENOENT))
        g_ptr_array_add(
            batch->compaction->damaged,
            g_strdup_printf("%s: %s", file->name, error ? error->message : g_strerror(cause)));
    return summary;
}

static bool hour_merge(struct batch *batch, const GPtrArray *files, GError **error)
{
    bool written = true;

    batch_begin(batch);
    for (guint i = 0; written && i < files->len; i++) {
        g_autoptr(summary_t) summary = batch_read(batch, files->pdata[i]);

        if (!summary)
            continue;
        if (summary_items(batch->summary) + summary_items(summary) >
            batch->compaction->most_items) {
            written = batch_write(batch, error);
            batch_end(batch);
            batch_begin(batch);
        }
        summary_merge(batch->summary, summary, &batch->seen);
        g_ptr_array_add(batch->sources, files->pdata[i]);
    }
    written = written && batch_write(batch, error);
    batch_end(batch);
    return written;
}

bool compaction_run(const struct compaction *compaction, int directory, GError **error)
{
    struct batch batch = {.compaction = compaction, .directory = directory};
    struct listing listing = {0};
    bool done = true;

    listing_list(&listing, directory);
    GTree *due = hours_due(&listing, compaction->before);

    for (GTreeNode *hour = g_tree_node_first(due); done && hour; hour = g_tree_node_next(hour))
        done = hour_merge(&batch, g_tree_node_value(hour), error);
    g_tree_unref(due);
    listing_clear(&listing);
    return done;
}
