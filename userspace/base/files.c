#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_LISTING_BYTES (128 << 10)

void descriptor_close(int *fd)
{
    const int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, (const char *)data + done, size - done);

        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

char *file_text(const char *path)
{
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int temporary_create(int directory, char **name)
{
    *name = g_strdup_printf(".%08x%08x" FILE_TEMPORARY, g_random_int(), g_random_int());
    return openat(directory, *name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool file_replace(int directory, const char *name, GBytes *content,
                  const struct file_attributes *attributes)
{
    g_autofree char *temporary = NULL;
    auto_close int fd = temporary_create(directory, &temporary);

    if (fd < 0)
        return false;
    /* Some file systems have no modes or owners. The content matters more, so these may fail. */
    fchmod(fd, attributes->mode);
    if (attributes->give)
        (void)!fchown(fd, attributes->user, attributes->group);
    if (file_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content)) &&
        (!attributes->durable || !fsync(fd)) && !renameat(directory, temporary, directory, name)) {
        if (attributes->durable)
            fsync(directory);
        return true;
    }
    const int cause = errno;
    unlinkat(directory, temporary, 0);
    errno = cause;
    return false;
}

int directory_open_writable(const char *path, mode_t mode)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = NULL;

    if (access(path, F_OK) && (g_mkdir_with_parents(parent, 0755) || mkdir(path, mode)) &&
        errno != EEXIST)
        return -1;
    auto_close int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -1;
    auto_close int trial = temporary_create(directory, &name);
    if (trial < 0 && errno != ENOSPC) /* a full disk may clear up */
        return -1;
    unlinkat(directory, name, 0);
    return g_steal_fd(&directory);
}

static int entry_compare(const void *a, const void *b)
{
    return strcmp((*(struct directory_entry *const *)a)->name,
                  (*(struct directory_entry *const *)b)->name);
}

static void entries_add(GPtrArray *entries, const char *records, size_t size)
{
    for (const struct dirent64 *record; size;
         records += record->d_reclen, size -= record->d_reclen) {
        record = (const struct dirent64 *)records;
        if (g_str_equal(record->d_name, ".") || g_str_equal(record->d_name, ".."))
            continue;
        const size_t bytes = strlen(record->d_name) + 1;
        struct directory_entry *entry = g_malloc(sizeof(*entry) + bytes);

        entry->type = record->d_type;
        memcpy(entry->name, record->d_name, bytes);
        g_ptr_array_add(entries, entry);
    }
}

/* The kernel holds the directory's lock for one call, so the buffer grows until one is enough. */
GPtrArray *directory_list(int directory)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    size_t room = FIRST_LISTING_BYTES / 4;
    g_autofree char *records = NULL;
    ssize_t got;

    do {
        room *= 4;
        records = g_realloc(records, room);
        lseek(directory, 0, SEEK_SET);
        got = getdents64(directory, records, room);
    } while (got > (ssize_t)(room - sizeof(struct dirent64)));
    for (; got > 0; got = getdents64(directory, records, room))
        entries_add(entries, records, got);
    g_ptr_array_sort(entries, entry_compare);
    return got ? NULL : g_steal_pointer(&entries);
}
