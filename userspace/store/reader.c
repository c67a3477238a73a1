#include "store/reader.h"
#include "base/error.h"
#include "base/files.h"
#include "store/envelope.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

struct source {
    char *path;
    struct span span;
    bool has_span; /* from its name, or from having been read */
    bool skipped;
};

struct reader {
    GArray *sources; /* of struct source */
    GArray *skipped; /* of struct skipped_file */
};

static void source_clear(void *source)
{
    g_free(((struct source *)source)->path);
}

static void skipped_clear(void *item)
{
    struct skipped_file *skipped = item;

    g_free(skipped->path);
    g_free(skipped->reason);
}

static void reader_skip(struct reader *reader, const char *path, const char *reason)
{
    const struct skipped_file skipped = {g_strdup(path), g_strdup(reason)};

    g_array_append_val(reader->skipped, skipped);
}

static int entry_compare(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool reader_visit(struct reader *reader, const FTSENT *entry, GError **error)
{
    const bool named = entry->fts_level == FTS_ROOTLEVEL;
    const int info = entry->fts_info;

    if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS || info == FTS_SLNONE) {
        const int cause = entry->fts_errno ? entry->fts_errno : ENOENT;

        if (named)
            return fail(error, "cannot read %s: %s; %s", entry->fts_path, g_strerror(cause),
                        cause == EACCES ? "use sudo, or join the group that owns it"
                                        : "name a summary file, or a directory of them");
        if (cause != ENOENT && !g_str_equal(entry->fts_name, "lost+found"))
            reader_skip(reader, entry->fts_path, g_strerror(cause));
    } else if (info != FTS_D && info != FTS_DP && info != FTS_DC &&
               (named || (info == FTS_F && g_str_has_suffix(entry->fts_name, SUMMARY_ENDING)))) {
        struct source source = {.path = g_strdup(entry->fts_path)};
        g_autofree char *name = g_path_get_basename(entry->fts_path);

        source.has_span = filename_parse(name, &source.span);
        g_array_append_val(reader->sources, source);
    }
    return true;
}

struct reader *reader_open(char *const *paths, GError **error)
{
    g_autoptr(reader_t) reader = g_new0(struct reader, 1);

    reader->sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    reader->skipped = g_array_new(FALSE, FALSE, sizeof(struct skipped_file));
    g_array_set_clear_func(reader->sources, source_clear);
    g_array_set_clear_func(reader->skipped, skipped_clear);

    FTS *tree = fts_open(paths, FTS_LOGICAL, entry_compare);
    bool listed =
        tree || fail(error, "cannot read the paths: %s; is one empty?", g_strerror(errno));
    for (const FTSENT *entry; listed && (entry = fts_read(tree));)
        listed = reader_visit(reader, entry, error);
    if (tree)
        fts_close(tree);
    return listed ? g_steal_pointer(&reader) : NULL;
}

void reader_close(struct reader *reader)
{
    g_array_unref(reader->sources);
    g_array_unref(reader->skipped);
    g_free(reader);
}

static void span_widen(struct span *span, bool *known, struct span more)
{
    *span = *known ? (struct span){MIN(span->start, more.start), MAX(span->end, more.end)} : more;
    *known = true;
}

static struct summary *source_read(struct reader *reader, struct source *source)
{
    g_autoptr(GError) error = NULL;
    auto_close int fd = open(source->path, O_RDONLY | O_CLOEXEC);
    struct summary *summary = fd < 0 ? NULL : envelope_read(fd, &error);

    source->skipped = !summary;
    /* A file that has vanished since the listing was expired, which is no damage. */
    if (!summary && (error || errno != ENOENT))
        reader_skip(reader, source->path, error ? error->message : g_strerror(errno));
    for (guint i = 0; summary && i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i];

        span_widen(&source->span, &source->has_span, (struct span){window->start, window->end});
    }
    return summary;
}

static bool window_belongs(const struct window *window, struct span range, enum belonging belonging)
{
    const int64_t midpoint = window->start + (window->end - window->start) / 2;

    if (belonging == BY_MIDPOINT)
        return midpoint >= range.start && midpoint < range.end;
    return window->start < range.end && window->end > range.start;
}

uint64_t reader_fill(struct reader *reader, struct view *view, struct span range,
                     enum belonging belonging)
{
    uint64_t found = 0;

    for (guint i = 0; i < reader->sources->len; i++) {
        struct source *source = &g_array_index(reader->sources, struct source, i);

        if (source->skipped || (source->has_span && (source->span.start >= range.end ||
                                                     source->span.end < range.start)))
            continue;
        g_autoptr(summary_t) summary = source_read(reader, source);
        g_autoptr(GPtrArray) windows = g_ptr_array_new();
        for (guint j = 0; summary && j < summary->windows->len; j++) {
            struct window *window = summary->windows->pdata[j];

            if (window_belongs(window, range, belonging))
                g_ptr_array_add(windows, window);
        }
        if (windows->len)
            view_add(view, summary, windows);
        found += windows->len;
    }
    return found;
}

bool reader_span(struct reader *reader, struct span *span)
{
    bool known = false;

    for (guint i = 0; i < reader->sources->len; i++) {
        struct source *source = &g_array_index(reader->sources, struct source, i);

        if (!source->has_span && !source->skipped) {
            struct summary *summary = source_read(reader, source);

            g_clear_pointer(&summary, summary_free);
        }
        if (source->has_span && !source->skipped)
            span_widen(span, &known, source->span);
    }
    return known;
}

const GArray *reader_skipped(const struct reader *reader)
{
    return reader->skipped;
}
