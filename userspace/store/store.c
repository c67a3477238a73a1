#include "store/store.h"

#include "base/children.h"
#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "store/clock_steps.h"
#include "store/envelope.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define DIRECTORY_MODE 0750

struct store {
    struct store_options options;
    int directory;
    struct listing listing;
    struct timespec listed; /* the directory's change time when the shelf was last known right */
    GArray *steps;
    int64_t written, compacted; /* hours: of the last write, and of the last look for work */
    pid_t compactor;
};

/* Only the holder of the lock writes here, so these were left by one that was killed. */
static void temporaries_remove(int directory)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);

    for (guint i = 0; entries && i < entries->len; i++) {
        const struct directory_entry *entry = entries->pdata[i];

        if (g_str_has_suffix(entry->name, FILE_TEMPORARY))
            unlinkat(directory, entry->name, 0);
    }
}

static bool store_lock(struct store *store, GError **error)
{
    const char *path = store->options.directory;

    descriptor_close(&store->directory);
    store->directory = directory_open_writable(path, DIRECTORY_MODE);
    if (store->directory < 0)
        return fail(error,
                    "cannot write to the store %s: %s; choose another with --dir, or fix "
                    "its permissions",
                    path, directory_problem(errno));
    if (!flock(store->directory, LOCK_EX | LOCK_NB)) {
        temporaries_remove(store->directory);
        store->listed = (struct timespec){0};
        return true;
    }
    const int cause = errno;

    descriptor_close(&store->directory);
    if (cause == EWOULDBLOCK)
        return fail_busy(error,
                         "cannot lock the store %s: another aggprof is writing to it; stop "
                         "that one, or choose another with --dir",
                         path);
    return fail(error, "cannot lock the store %s: %s; choose another with --dir", path,
                g_strerror(cause));
}

struct store *store_open(const struct store_options *options, GError **error)
{
    g_autoptr(store_t) store = g_new0(struct store, 1);

    store->options = *options;
    store->directory = -1;
    if (!store_lock(store, error))
        return NULL;
    store->steps = clock_steps_load(store->directory);
    return g_steal_pointer(&store);
}

void store_close(struct store *store)
{
    if (store->compactor > 0) {
        kill(store->compactor, SIGKILL);
        waitpid(store->compactor, NULL, 0);
        temporaries_remove(store->directory);
    }
    descriptor_close(&store->directory);
    listing_clear(&store->listing);
    g_clear_pointer(&store->steps, g_array_unref);
    g_free(store);
}

/* With short windows there are too many files to list at every write, so it waits for a change. */
static bool store_refresh(struct store *store, GError **error)
{
    struct stat status = {0};

    if (store->compactor > 0 && waitpid(store->compactor, NULL, WNOHANG)) {
        store->compactor = 0;
        store->listed = (struct timespec){0};
    }
    /* Someone may have removed the directory. */
    if ((fstat(store->directory, &status) || !status.st_nlink) && !store_lock(store, error))
        return false;
    if (!store->listed.tv_sec ||
        memcmp(&status.st_ctim, &store->listed, sizeof(store->listed)) != 0)
        listing_list(&store->listing, store->directory);
    return true;
}

const struct listing *store_listing(struct store *store)
{
    store_refresh(store, NULL);
    return &store->listing;
}

static void store_expire(struct store *store, int64_t now, int64_t incoming)
{
    struct listing *listing = &store->listing;

    for (const struct stored_file *oldest; (oldest = g_queue_peek_head(&listing->files));) {
        if (listing->size + incoming <= store->options.max_size &&
            clock_steps_age(store->steps, oldest->span.end, now) <= store->options.max_age)
            return;
        auto_close int fd = listing_open(store->directory, oldest);

        if (fd >= 0 && envelope_has_magic(fd))
            unlinkat(store->directory, oldest->name, 0);
        listing->size -= oldest->size;
        g_free(g_queue_pop_head(&listing->files));
    }
}

bool store_write(struct store *store, const struct summary *summary, GError **error)
{
    const struct file_attributes attributes = {.mode = STORE_FILE_MODE, .durable = true};
    g_autoptr(GBytes) bytes = envelope_pack(summary, PACK_QUICKLY, error);
    g_autofree char *name = filename_of(summary, false);
    struct span span;
    struct stat status;

    if (!bytes || !store_refresh(store, error))
        return false;
    if (!filename_parse(name, &span))
        return fail(error, "cannot name a summary after the time %s; set the clock", name);
    const int64_t size = (int64_t)g_bytes_get_size(bytes);
    const bool again = !faccessat(store->directory, name, F_OK, 0);

    for (guint i = 0; i < summary->windows->len; i++)
        clock_steps_note(store->steps, store->directory, summary->windows->pdata[i]);
    store_expire(store, span.end, again ? 0 : size);
    if (!file_replace(store->directory, name, bytes, &attributes))
        return fail(error, "cannot write %s/%s: %s; free some space or fix the directory",
                    store->options.directory, name, g_strerror(errno));
    if (!again && !fstat(store->directory, &status)) {
        listing_add(&store->listing, name, size);
        store->listed = status.st_ctim;
    }
    store->written = summary_span(summary).end / HOUR;
    return true;
}

bool store_compact(struct store *store, const struct compaction *compaction, int64_t now,
                   GError **error)
{
    /* By age first, so that nothing is merged only to be deleted; by size last, as merging saves.
     */
    if (!store_refresh(store, error))
        return false;
    store_expire(store, now, -store->listing.size);
    const bool done = compaction_run(compaction, store->directory, error);

    listing_list(&store->listing, store->directory);
    store_expire(store, now, 0);
    return done;
}

void store_compact_aside(struct store *store)
{
    const struct compaction compaction = {store->written * HOUR, COMPACTION_ITEMS, NULL};

    if (store->compactor > 0 || store->compacted == store->written)
        return;
    store->compacted = store->written;
    if (!compaction_is_due(&store->listing, compaction.before))
        return;
    /* A descriptor of its own, so that the lock goes as soon as we do. */
    auto_close int directory = openat(store->directory, ".", O_RDONLY | O_CLOEXEC);

    store->compactor = child_fork("aggprof-compact", directory, STDERR_FILENO);
    if (!store->compactor) {
        GError *error = NULL;

        (void)!nice(10);
        if (!compaction_run(&compaction, directory, &error))
            error_say("cannot compact the store %s: %s", store->options.directory, error->message);
        _exit(0);
    }
}
