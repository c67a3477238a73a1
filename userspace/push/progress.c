#include "push/progress.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

/* The first release named the group so. */
#define GENERAL "ledger"

struct progress {
    const char *path;
    char *name;
    int directory, lock;
    GKeyFile *entries; /* a group for each capture */
};

static bool progress_load(struct progress *progress, GError **error)
{
    g_autofree char *path = g_build_filename(progress->path, progress->name, NULL);
    g_autofree char *lock = g_strconcat(progress->name, ".lock", NULL);
    g_autoptr(GError) cause = NULL;

    progress->directory = directory_open_writable(progress->path, 0750);
    if (progress->directory >= 0)
        progress->lock =
            openat(progress->directory, lock, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (progress->lock < 0)
        return fail(error,
                    "cannot remember what is pushed in %s: %s; choose another place with --state",
                    progress->path, directory_problem(errno));
    if (flock(progress->lock, LOCK_EX | LOCK_NB))
        return fail_busy(error, "cannot push: another push to that server is still running; it "
                                "will send these windows too");
    return g_key_file_load_from_file(progress->entries, path, G_KEY_FILE_NONE, &cause) ||
           g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
           fail(error, "cannot read %s: %s; remove it to push the last hour again", path,
                cause->message);
}

struct progress *progress_open(const char *directory, const char *target, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, target, -1);
    g_autoptr(progress_t) progress = g_new(struct progress, 1);

    *progress = (struct progress){directory, g_strdup_printf("pushed-%.16s", digest), -1, -1,
                                  g_key_file_new()};
    return progress_load(progress, error) ? g_steal_pointer(&progress) : NULL;
}

void progress_close(struct progress *progress)
{
    descriptor_close(&progress->lock);
    descriptor_close(&progress->directory);
    g_key_file_unref(progress->entries);
    g_free(progress->name);
    g_free(progress);
}

int64_t progress_horizon(const struct progress *progress)
{
    return g_key_file_get_int64(progress->entries, GENERAL, "horizon", NULL);
}

static char *group_of(const struct window *window)
{
    return g_strdup_printf("%016" PRIx64, window->id.capture);
}

uint64_t progress_parts(const struct progress *progress, const struct window *window)
{
    g_autofree char *group = group_of(window);
    const uint64_t sequence = g_key_file_get_uint64(progress->entries, group, "sequence", NULL);

    if (window->id.sequence != sequence)
        return window->id.sequence < sequence ? WHOLE_WINDOW : 0;
    return g_key_file_get_uint64(progress->entries, group, "parts", NULL);
}

void progress_note(struct progress *progress, const struct window *window, uint64_t parts)
{
    g_autofree char *group = group_of(window);
    const int64_t end = g_key_file_get_int64(progress->entries, group, "end", NULL);

    g_key_file_set_uint64(progress->entries, group, "sequence", window->id.sequence);
    g_key_file_set_uint64(progress->entries, group, "parts", parts);
    g_key_file_set_int64(progress->entries, group, "end", MAX(end, window->end));
}

/* A window with refused parts has a group of its own, with a key for each. */
static char *refusals_group(const struct window *window)
{
    return g_strdup_printf("%016" PRIx64 " %" PRIu64, window->id.capture, window->id.sequence);
}

bool progress_is_due(const struct progress *progress, const struct window *window)
{
    g_autofree char *group = refusals_group(window);

    return progress_parts(progress, window) != WHOLE_WINDOW ||
           g_key_file_has_group(progress->entries, group);
}

uint64_t progress_refusals(const struct progress *progress, const struct window *window,
                           uint64_t part)
{
    g_autofree char *group = refusals_group(window), *key = g_strdup_printf("part-%" PRIu64, part);

    return g_key_file_get_uint64(progress->entries, group, key, NULL);
}

void progress_note_refusals(struct progress *progress, const struct window *window, uint64_t part,
                            uint64_t refusals)
{
    g_autofree char *group = refusals_group(window), *key = g_strdup_printf("part-%" PRIu64, part);
    gsize left = 0;

    if (refusals) {
        g_key_file_set_uint64(progress->entries, group, key, refusals);
        g_key_file_set_int64(progress->entries, group, "end", window->end);
        return;
    }
    g_key_file_remove_key(progress->entries, group, key, NULL);
    g_strfreev(g_key_file_get_keys(progress->entries, group, &left, NULL));
    if (left == 1)
        g_key_file_remove_group(progress->entries, group, NULL);
}

void progress_close_window(struct progress *progress, const struct window *window)
{
    g_autofree char *group = refusals_group(window);

    g_key_file_remove_group(progress->entries, group, NULL);
    if (progress_parts(progress, window) != WHOLE_WINDOW)
        progress_note(progress, window, WHOLE_WINDOW);
}

void progress_settle(struct progress *progress, int64_t horizon)
{
    g_auto(GStrv) groups = g_key_file_get_groups(progress->entries, NULL);

    for (char **group = groups; *group; group++)
        if (g_key_file_get_int64(progress->entries, *group, "end", NULL) < horizon)
            g_key_file_remove_group(progress->entries, *group, NULL);
    g_key_file_set_int64(progress->entries, GENERAL, "horizon", horizon);
}

bool progress_save(const struct progress *progress, GError **error)
{
    gsize size;
    char *text = g_key_file_to_data(progress->entries, &size, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);

    return file_replace(progress->directory, progress->name, bytes,
                        &(struct file_attributes){.mode = 0640, .durable = true}) ||
           fail(error, "cannot remember what is pushed in %s: %s; free some space", progress->path,
                g_strerror(errno));
}
