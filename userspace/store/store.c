#include "store/store.h"
#include "base/error.h"
#include "base/files.h"
#include "store/envelope.h"
#include "store/filename.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define DIRECTORY_MODE 0750
#define FILE_MODE 0640

struct stored_file {
    int64_t end, size;
    char name[];
};

struct store {
    struct store_options options;
    int directory;
    GQueue files; /* of struct stored_file, oldest first */
    int64_t size;
    struct timespec listed; /* the directory's change time when `files` was last known right */
};

static bool store_lock(struct store *store, GError **error)
{
    const char *path = store->options.directory;

    descriptor_close(&store->directory);
    store->directory = directory_open_writable(path, DIRECTORY_MODE);
    if (store->directory < 0)
        return fail(error,
                    "cannot write to the store %s: %s; choose another with --dir, or fix "
                    "its permissions",
                    path, g_strerror(errno));
    if (!flock(store->directory, LOCK_EX | LOCK_NB))
        return true;
    const int cause = errno;
    descriptor_close(&store->directory);
    return fail(error, "cannot lock the store %s: %s; stop that one, or choose another with --dir",
                path,
                cause == EWOULDBLOCK ? "another aggprof is writing to it" : g_strerror(cause));
}

struct store *store_open(const struct store_options *options, GError **error)
{
    g_autoptr(store_t) store = g_new0(struct store, 1);

    store->options = *options;
    store->directory = -1;
    return store_lock(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(struct store *store)
{
    descriptor_close(&store->directory);
    g_queue_clear_full(&store->files, g_free);
    g_free(store);
}

static void store_note(struct store *store, const char *name, int64_t end, int64_t size)
{
    const size_t bytes = strlen(name) + 1;
    struct stored_file *file = g_malloc(sizeof(*file) + bytes);

    file->end = end;
    file->size = size;
    memcpy(file->name, name, bytes);
    g_queue_push_tail(&store->files, file);
    store->size += size;
}

static int file_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(((const struct stored_file *)a)->name, ((const struct stored_file *)b)->name);
}

static void store_list(struct store *store)
{
    DIR *listing = fdopendir(openat(store->directory, ".", O_RDONLY | O_CLOEXEC));
    struct span span;
    struct stat status;

    g_queue_clear_full(&store->files, g_free);
    store->size = 0;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (g_str_has_suffix(entry->d_name, FILE_TEMPORARY))
            unlinkat(store->directory, entry->d_name, 0);
        else if (filename_parse(entry->d_name, &span) &&
                 !fstatat(store->directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
                 S_ISREG(status.st_mode))
            store_note(store, entry->d_name, span.end, status.st_size);
    }
    closedir(listing);
    g_queue_sort(&store->files, file_compare, NULL);
}

/* A month of windows is too many to list at every write, so list only after others' changes. */
static bool store_refresh(struct store *store, GError **error)
{
    struct stat status;

    if (fstat(store->directory, &status) || !status.st_nlink) {
        if (!store_lock(store, error)) /* someone removed the directory */
            return false;
        store_list(store);
    } else if (memcmp(&status.st_ctim, &store->listed, sizeof(store->listed)) != 0) {
        store_list(store);
    }
    return true;
}

static void store_expire(struct store *store, int64_t now, int64_t incoming)
{
    for (const struct stored_file *oldest; (oldest = g_queue_peek_head(&store->files));) {
        if (store->size + incoming <= store->options.max_size &&
            now - oldest->end <= store->options.max_age)
            return;
        auto_close int fd =
            openat(store->directory, oldest->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && envelope_has_magic(fd))
            unlinkat(store->directory, oldest->name, 0);
        store->size -= oldest->size;
        g_free(g_queue_pop_head(&store->files));
    }
}

bool store_write(struct store *store, const struct summary *summary, GError **error)
{
    const struct file_attributes attributes = {.mode = FILE_MODE, .durable = true};
    g_autoptr(GBytes) bytes = envelope_pack(summary, error);
    g_autofree char *name = filename_of(summary);
    struct span span;
    struct stat status;

    if (!bytes || !store_refresh(store, error))
        return false;
    if (!filename_parse(name, &span))
        return fail(error, "cannot name a summary after the time %s; set the clock", name);
    const int64_t size = (int64_t)g_bytes_get_size(bytes);
    const bool again = !faccessat(store->directory, name, F_OK, 0);
    store_expire(store, span.end, again ? 0 : size);
    if (!file_replace(store->directory, name, bytes, &attributes))
        return fail(error, "cannot write %s/%s: %s; free some space or fix the directory",
                    store->options.directory, name, g_strerror(errno));
    if (!again && !fstat(store->directory, &status)) {
        store_note(store, name, span.end, size);
        store->listed = status.st_ctim;
    }
    return true;
}
