#include "store/listing.h"

#include "base/directories.h"
#include "base/files.h"
#include "base/units.h"

#include <fcntl.h>

void listing_add(struct listing *listing, int directory, const char *name)
{
    const size_t bytes = strlen(name) + 1;
    g_autofree struct stored_file *file = g_malloc(sizeof(*file) + bytes);
    struct stat status;

    if (!filename_parse(name, &file->span, &file->role) ||
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
        return;
    file->size = status.st_size;
    file->modified = CLAMP(status.st_mtime, 0, INT64_MAX / SECOND) * SECOND;
    memcpy(file->name, name, bytes);
    listing->size += file->size;
    g_queue_push_tail(&listing->files, g_steal_pointer(&file));
}

void listing_list(struct listing *listing, int directory)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);

    listing_clear(listing);
    for (guint i = 0; entries && i < entries->len; i++)
        listing_add(listing, directory, ((const struct directory_entry *)entries->pdata[i])->name);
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
