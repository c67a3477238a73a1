#include "push/progress.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#define GENERAL "ledger"

struct ledger {
    const char *path;
    char *name;
    int directory, lock;
    GKeyFile *entries; /* a group for each capture */
};

static bool ledger_load(struct ledger *ledger, GError **error)
{
    g_autofree char *path = g_build_filename(ledger->path, ledger->name, NULL);
    g_autofree char *lock = g_strconcat(ledger->name, ".lock", NULL);
    g_autoptr(GError) cause = NULL;

    ledger->directory = directory_open_writable(ledger->path, 0750);
    if (ledger->directory >= 0)
        ledger->lock =
            openat(ledger->directory, lock, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (ledger->lock < 0)
        return fail(error,
                    "cannot remember what is pushed in %s: %s; choose another place with --state",
                    ledger->path, directory_trouble(errno));
    if (flock(ledger->lock, LOCK_EX | LOCK_NB))
        return fail_busy(error, "cannot push: another push to that server is still running; it "
                                "will send these windows too");
    return g_key_file_load_from_file(ledger->entries, path, G_KEY_FILE_NONE, &cause) ||
           g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
           fail(error, "cannot read %s: %s; remove it to push the last hour again", path,
                cause->message);
}

struct ledger *ledger_open(const char *directory, const char *target, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, target, -1);
    g_autoptr(ledger_t) ledger = g_new(struct ledger, 1);

    *ledger = (struct ledger){directory, g_strdup_printf("pushed-%.16s", digest), -1, -1,
                              g_key_file_new()};
    return ledger_load(ledger, error) ? g_steal_pointer(&ledger) : NULL;
}

void ledger_close(struct ledger *ledger)
{
    descriptor_close(&ledger->lock);
    descriptor_close(&ledger->directory);
    g_key_file_unref(ledger->entries);
    g_free(ledger->name);
    g_free(ledger);
}

int64_t ledger_horizon(const struct ledger *ledger)
{
    return g_key_file_get_int64(ledger->entries, GENERAL, "horizon", NULL);
}

static char *group_of(const struct window *window)
{
    return g_strdup_printf("%016" PRIx64, window->id.capture);
}

uint64_t ledger_parts(const struct ledger *ledger, const struct window *window)
{
    g_autofree char *group = group_of(window);
    const uint64_t sequence = g_key_file_get_uint64(ledger->entries, group, "sequence", NULL);

    if (window->id.sequence != sequence)
        return window->id.sequence < sequence ? WHOLE_WINDOW : 0;
    return g_key_file_get_uint64(ledger->entries, group, "parts", NULL);
}

void ledger_note(struct ledger *ledger, const struct window *window, uint64_t parts)
{
    g_autofree char *group = group_of(window);
    const int64_t end = g_key_file_get_int64(ledger->entries, group, "end", NULL);

    g_key_file_set_uint64(ledger->entries, group, "sequence", window->id.sequence);
    g_key_file_set_uint64(ledger->entries, group, "parts", parts);
    g_key_file_set_int64(ledger->entries, group, "end", MAX(end, window->end));
}

void ledger_settle(struct ledger *ledger, int64_t horizon)
{
    g_auto(GStrv) groups = g_key_file_get_groups(ledger->entries, NULL);

    for (char **group = groups; *group; group++)
        if (g_key_file_get_int64(ledger->entries, *group, "end", NULL) < horizon)
            g_key_file_remove_group(ledger->entries, *group, NULL);
    g_key_file_set_int64(ledger->entries, GENERAL, "horizon", horizon);
}

bool ledger_save(const struct ledger *ledger, GError **error)
{
    gsize size;
    char *text = g_key_file_to_data(ledger->entries, &size, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);

    return file_replace(ledger->directory, ledger->name, bytes,
                        &(struct file_attributes){.mode = 0640, .durable = true}) ||
           fail(error, "cannot remember what is pushed in %s: %s; free some space", ledger->path,
                g_strerror(errno));
}
