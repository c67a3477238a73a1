#include "push/progress.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "summary/window_set.h"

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
           fail(error, "cannot read %s: %s; remove it to push again all that the server takes",
                path, cause->message);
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

static void end_note(struct progress *progress, const char *group, const struct window *window)
{
    const int64_t end = g_key_file_get_int64(progress->entries, group, "end", NULL);

    g_key_file_set_int64(progress->entries, group, "end", MAX(end, window->end));
}

void progress_note(struct progress *progress, const struct window *window, uint64_t parts)
{
    g_autofree char *group = group_of(window);

    g_key_file_set_uint64(progress->entries, group, "sequence", window->id.sequence);
    g_key_file_set_uint64(progress->entries, group, "parts", parts);
    end_note(progress, group, window);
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

/* The first and the last sequence number of each run of windows that were sent. */
static GArray *runs_read(const struct progress *progress, const char *group)
{
    g_auto(GStrv) words = g_key_file_get_string_list(progress->entries, group, "runs", NULL, NULL);
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));

    for (char **word = words; word && word[0] && word[1]; word += 2)
        g_array_append_vals(
            runs,
            &(struct run){g_ascii_strtoull(word[0], NULL, 10), g_ascii_strtoull(word[1], NULL, 10)},
            1);
    return runs;
}

bool progress_has(const struct progress *progress, const struct window *window)
{
    g_autofree char *group = group_of(window);
    g_autoptr(GArray) runs = runs_read(progress, group);
    const struct run *all = (const struct run *)runs->data, own = window_run(window);

    for (guint i = 0; i < runs->len; i++)
        if (all[i].first <= own.first && own.last <= all[i].last)
            return true;
    return false;
}

void progress_add(struct progress *progress, const struct window *window)
{
    g_autofree char *group = group_of(window);
    g_autoptr(GArray) runs = runs_read(progress, group);
    g_autoptr(GString) text = g_string_new(NULL);
    struct run own = window_run(window);

    for (guint i = 0; i < runs->len; i++) {
        const struct run other = g_array_index(runs, struct run, i);

        if (other.last + 1 < own.first || own.last + 1 < other.first)
            g_string_append_printf(text, "%" PRIu64 ";%" PRIu64 ";", other.first, other.last);
        else
            own = (struct run){MIN(own.first, other.first), MAX(own.last, other.last)};
    }
    g_string_append_printf(text, "%" PRIu64 ";%" PRIu64 ";", own.first, own.last);
    g_key_file_set_value(progress->entries, group, "runs", text->str);
    end_note(progress, group, window);
}

void progress_forget(struct progress *progress, int64_t before)
{
    g_auto(GStrv) groups = g_key_file_get_groups(progress->entries, NULL);

    for (char **group = groups; *group; group++)
        if (g_key_file_get_int64(progress->entries, *group, "end", NULL) < before)
            g_key_file_remove_group(progress->entries, *group, NULL);
}

void progress_settle(struct progress *progress, int64_t horizon)
{
    progress_forget(progress, horizon);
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
