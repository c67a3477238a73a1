#include "store/listing.h"

#include "base/directories.h"
#include "base/files.h"

#include <fcntl.h>

bool shelf_add(struct shelf *shelf, const char *name, int64_t size)
{
    const size_t bytes = strlen(name) + 1;
    struct span span;

    if (!filename_parse(name, &span))
        return false;
    struct stored_file *file = g_malloc(sizeof(*file) + bytes);

    file->span = span;
    file->size = size;
    memcpy(file->name, name, bytes);
    g_queue_push_tail(&shelf->files, file);
    shelf->size += size;
    return true;
}

void shelf_list(struct shelf *shelf, int directory)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);
    struct stat status;

    shelf_clear(shelf);
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct directory_entry *entry = entries->pdata[i];

        if (!fstatat(directory, entry->name, &status, AT_SYMLINK_NOFOLLOW) &&
            S_ISREG(status.st_mode))
            shelf_add(shelf, entry->name, status.st_size);
    }
}

void shelf_clear(struct shelf *shelf)
{
    g_queue_clear_full(&shelf->files, g_free);
    shelf->size = 0;
}

int shelf_open(int directory, const struct stored_file *file)
{
    return openat(directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
