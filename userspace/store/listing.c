#include "store/listing.h"

#include "base/directories.h"
#include "base/files.h"

#include <fcntl.h>

bool listing_add(struct listing *listing, const char *name, int64_t size)
{
    const size_t bytes = strlen(name) + 1;
    struct span span;

    if (!filename_parse(name, &span))
        return false;
    struct stored_file *file = g_malloc(sizeof(*file) + bytes);

    file->span = span;
    file->size = size;
    memcpy(file->name, name, bytes);
    g_queue_push_tail(&listing->files, file);
    listing->size += size;
    return true;
}

void listing_list(struct listing *listing, int directory)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);
    struct stat status;

    listing_clear(listing);
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct directory_entry *entry = entries->pdata[i];

        if (!fstatat(directory, entry->name, &status, AT_SYMLINK_NOFOLLOW) &&
            S_ISREG(status.st_mode))
            listing_add(listing, entry->name, status.st_size);
    }
}

void listing_clear(struct listing *listing)
{
    g_queue_clear_full(&listing->files, g_free);
    listing->size = 0;
}

int listing_open(int directory, const struct stored_file *file)
{
    return openat(directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
