#include "store/reader.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "store/envelope.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#define DEEPEST_TREE 64

struct source {
    struct span span;
    bool has_span; /* from its name, or from having been read */
    bool named;    /* by the user */
    bool skipped;
    GBytes *piped; /* its content, if that cannot be read twice */
    char path[];
};

struct reader {
    GStrv paths;
    GPtrArray *sources;
    GHashTable *listed;      /* paths of sources, and of whatever else was skipped */
    GHashTable *directories; /* those of the current listing, as links can lead in circles */
    GArray *skipped;         /* of struct skipped_file */
    guint taken;             /* of those */
    bool vanished;           /* a file has, since the last listing */
};

static void source_free(void *item)
{
    struct source *source = item;

    g_clear_pointer(&source->piped, g_bytes_unref);
    g_free(source);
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
    g_hash_table_add(reader->listed, skipped.path);
}

static void reader_add(struct reader *reader, const char *path, bool named)
{
    const size_t bytes = strlen(path) + 1;
    struct source *source = g_malloc0(sizeof(*source) + bytes);

    memcpy(source->path, path, bytes);
    source->named = named;
    source->has_span = filename_parse(path_base(path), &source->span);
    g_ptr_array_add(reader->sources, source);
    g_hash_table_add(reader->listed, source->path);
}

/* Returns false with errno set. */
static bool reader_list(struct reader *reader, const char *path, int depth)
{
    auto_close int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    if (directory < 0 || fstat(directory, &status))
        return false;
    if (depth > DEEPEST_TREE) {
        errno = ELOOP;
        return false;
    }
    if (!g_hash_table_add(reader->directories,
                          g_strdup_printf("%lx:%lx", status.st_dev, status.st_ino)))
        return true;
    g_autoptr(GPtrArray) entries = directory_list(directory);

    for (guint i = 0; entries && i < entries->len; i++) {
        const struct directory_entry *entry = entries->pdata[i];
        g_autofree char *inner = g_build_filename(path, entry->name, NULL);
        mode_t type = DTTOIF(entry->type);

        if (g_hash_table_contains(reader->listed, inner) || g_str_equal(entry->name, "lost+found"))
            continue;
        if (entry->type == DT_LNK || entry->type == DT_UNKNOWN)
            type = stat(inner, &status) ? 0 : status.st_mode;
        if (S_ISDIR(type) && !reader_list(reader, inner, depth + 1) && errno != ENOENT)
            reader_skip(reader, inner, g_strerror(errno));
        else if (S_ISREG(type) && g_str_has_suffix(entry->name, SUMMARY_ENDING))
            reader_add(reader, inner, false);
    }
    return entries;
}

/* Adds what is new to the sources. */
static bool reader_list_all(struct reader *reader, GError **error)
{
    g_hash_table_remove_all(reader->directories);
    reader->vanished = false;
    for (char **path = reader->paths; *path; path++) {
        struct stat status;

        if (g_hash_table_contains(reader->listed, *path))
            continue;
        if (stat(*path, &status) || (S_ISDIR(status.st_mode) && !reader_list(reader, *path, 0)))
            return fail(error, "cannot read %s: %s; %s", *path, g_strerror(errno),
                        errno == EACCES ? "use sudo, or join the group that owns it"
                                        : "name a summary file, or a directory of them");
        if (!S_ISDIR(status.st_mode))
            reader_add(reader, *path, true);
    }
    return true;
}

struct reader *reader_open(char *const *paths, GError **error)
{
    g_autoptr(reader_t) reader = g_new0(struct reader, 1);

    reader->paths = g_strdupv((char **)paths);
    reader->sources = g_ptr_array_new_with_free_func(source_free);
    reader->listed = g_hash_table_new(g_str_hash, g_str_equal);
    reader->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->skipped = g_array_new(FALSE, FALSE, sizeof(struct skipped_file));
    g_array_set_clear_func(reader->skipped, skipped_clear);
    return reader_list_all(reader, error) ? g_steal_pointer(&reader) : NULL;
}

void reader_close(struct reader *reader)
{
    g_strfreev(reader->paths);
    g_hash_table_unref(reader->listed);
    g_hash_table_unref(reader->directories);
    g_ptr_array_unref(reader->sources);
    g_array_unref(reader->skipped);
    g_free(reader);
}

/* NULL without an error if it is gone. */
static GBytes *source_load(struct source *source, GError **error)
{
    struct stat status;

    if (source->piped)
        return g_bytes_ref(source->piped);
    auto_close int fd = open(source->path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 && (errno != ENOENT || source->named))
        (void)fail(error, "%s", g_strerror(errno));
    GBytes *bytes = fd < 0 ? NULL : envelope_load(fd, error);

    if (bytes && !fstat(fd, &status) && !S_ISREG(status.st_mode))
        source->piped = g_bytes_ref(bytes);
    return bytes;
}

static struct summary *source_read(struct reader *reader, struct source *source, bool stacks)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = source_load(source, &error);
    struct summary *summary =
        bytes ? (stacks ? envelope_unpack : envelope_unpack_digest)(g_bytes_get_data(bytes, NULL),
                                                                    g_bytes_get_size(bytes), &error)
              : NULL;

    source->skipped = !summary;
    if (error)
        reader_skip(reader, source->path, error->message);
    else if (!summary)
        reader->vanished = true; /* it was expired or compacted, which is no damage */
    if (summary && summary->windows->len && !source->has_span) {
        source->span = summary_span(summary);
        source->has_span = true;
    }
    return summary;
}

static bool source_may_hold(const struct source *source, struct span range)
{
    return !source->skipped && (!source->has_span || (source->span.start < range.end &&
                                                      source->span.end >= range.start));
}

static bool window_belongs(const struct window *window, struct span range, enum range_match match)
{
    if (match == BY_MIDPOINT)
        return window_midpoint(window) >= range.start && window_midpoint(window) < range.end;
    return window->start < range.end && window->end > range.start;
}

static guint source_visit(struct reader *reader, struct source *source, struct span range,
                          enum range_match match, struct visitor visitor)
{
    g_autoptr(summary_t) summary = source_read(reader, source, visitor.needs_stacks);
    g_autoptr(GPtrArray) windows = g_ptr_array_new();

    for (guint i = 0; summary && i < summary->windows->len; i++)
        if (window_belongs(summary->windows->pdata[i], range, match))
            g_ptr_array_add(windows, summary->windows->pdata[i]);
    if (windows->len)
        visitor.visit(visitor.context, summary, windows);
    return windows->len;
}

uint64_t reader_visit(struct reader *reader, struct span range, enum range_match match,
                      struct visitor visitor)
{
    uint64_t found = 0;
    guint files = 0, done = 0;

    for (guint i = 0; i < reader->sources->len; i++)
        files += source_may_hold(reader->sources->pdata[i], range);
    for (guint i = 0; i < reader->sources->len; i++) {
        if (source_may_hold(reader->sources->pdata[i], range)) {
            found += source_visit(reader, reader->sources->pdata[i], range, match, visitor);
            if (visitor.progress && ++done <= files)
                visitor.progress(visitor.context, done, files);
        }
        /* Compaction writes a file before it removes those that it replaces. */
        if (i + 1 == reader->sources->len && reader->vanished)
            reader_list_all(reader, NULL);
    }
    return found;
}

bool reader_span(struct reader *reader, int64_t until, struct span *span)
{
    bool known = false;

    for (guint i = 0; i < reader->sources->len; i++) {
        struct source *source = reader->sources->pdata[i];

        if (!source->has_span && !source->skipped) {
            struct summary *summary = source_read(reader, source, false);

            g_clear_pointer(&summary, summary_free);
        }
        if (source->has_span && !source->skipped && source->span.start < until) {
            *span = known ? span_union(*span, source->span) : source->span;
            known = true;
        }
    }
    return known;
}

const GArray *reader_skipped(const struct reader *reader)
{
    return reader->skipped;
}

GArray *reader_take_skipped(struct reader *reader)
{
    GArray *fresh = g_array_new(FALSE, FALSE, sizeof(struct skipped_file));

    while (reader->taken < reader->skipped->len)
        g_array_append_val(fresh,
                           g_array_index(reader->skipped, struct skipped_file, reader->taken++));
    return fresh;
}

const char *reader_first_path(const struct reader *reader)
{
    return reader->paths[0];
}
