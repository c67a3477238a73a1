#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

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

int temporary_create(int directory, char **name)
{
    *name = g_strdup_printf(".%08x%08x" FILE_TEMPORARY, g_random_int(), g_random_int());
    return openat(directory, *name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool file_copy_all(int to, int from)
{
    char buffer[1 << 16];
    ssize_t got;

    for (off_t at = 0; (got = pread(from, buffer, sizeof(buffer), at)) > 0; at += got)
        if (!file_write_all(to, buffer, got))
            return false;
    return !got;
}

/* The content is what `source` holds, unless that is -1, and then the parts. */
static bool replace(int directory, const char *name, int source, const struct iovec *parts,
                    size_t count, const struct file_attributes *attributes)
{
    g_autofree char *temporary = NULL;
    auto_close int fd = temporary_create(directory, &temporary);

    if (fd < 0)
        return false;
    /* Some file systems have no modes or owners. The content matters more, so these may fail. */
    fchmod(fd, attributes->mode);
    if (attributes->give)
        (void)!fchown(fd, attributes->user, attributes->group);
    bool written = source < 0 || file_copy_all(fd, source);

    for (size_t i = 0; written && i < count; i++)
        written = file_write_all(fd, parts[i].iov_base, parts[i].iov_len);

    if (written && (!attributes->durable || !fsync(fd)) &&
        !renameat(directory, temporary, directory, name)) {
        if (attributes->durable)
            fsync(directory);
        return true;
    }
    const int cause = errno;
    unlinkat(directory, temporary, 0);
    errno = cause;
    return false;
}

bool file_replace(int directory, const char *name, GBytes *content,
                  const struct file_attributes *attributes)
{
    const struct iovec whole = {(void *)g_bytes_get_data(content, NULL), g_bytes_get_size(content)};

    return replace(directory, name, -1, &whole, 1, attributes);
}

bool file_replace_parts(int directory, const char *name, const struct iovec *parts, size_t count,
                        const struct file_attributes *attributes)
{
    return replace(directory, name, -1, parts, count, attributes);
}

bool file_replace_from(int directory, const char *name, int content,
                       const struct file_attributes *attributes)
{
    return replace(directory, name, content, NULL, 0, attributes);
}

GBytes *file_read_at(int directory, const char *name, size_t most)
{
    auto_close int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *data = g_malloc(most);
    const ssize_t got = fd < 0 ? -1 : read(fd, data, most);

    return got < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&data), got);
}

uint64_t file_field(const char *path, const char *name)
{
    g_autofree char *text = file_text(path);
    g_autofree char *label = g_strconcat("\n", name, NULL);
    g_autofree char *lines = g_strconcat("\n", text, NULL);
    const char *found = strstr(lines, label);

    return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
}
