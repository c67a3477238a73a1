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

uint64_t file_field(const char *path, const char *name)
{
    g_autofree char *text = file_text(path);
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *found = text ? strstr(text, label) : NULL;

    return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
}
