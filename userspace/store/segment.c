#include "store/segment.h"

#include "base/error.h"
#include "base/memory.h"

#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static bool range_read(int fd, char *data, uint64_t offset, uint64_t size, GError **error)
{
    for (uint64_t done = 0; done < size;) {
        const ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));

        if (got <= 0)
            return fail(error, "%s", got ? g_strerror(errno) : "it is cut short");
        done += got;
    }
    return true;
}

GBytes *segment_read(const struct segment_source *source, uint64_t offset, uint64_t size,
                     GError **error)
{
    if (size > LARGEST_SECTION) {
        (void)fail(error, "it is larger than the limit of %d MiB", (int)(LARGEST_SECTION / MIB));
        return NULL;
    }
    if (offset + size > source->size) {
        (void)fail(error, "it is cut short");
        return NULL;
    }
    if (source->bytes)
        return g_bytes_new_from_bytes(source->bytes, offset, size);
    g_autofree char *data = g_malloc(size);

    return range_read(source->fd, data, offset, size, error)
               ? g_bytes_new_take(g_steal_pointer(&data), size)
               : NULL;
}

static bool frame_size_check(unsigned long long claimed, GError **error)
{
    if (claimed == ZSTD_CONTENTSIZE_ERROR || claimed == ZSTD_CONTENTSIZE_UNKNOWN)
        return fail(error, "its content is not a zstd frame of known size");
    return claimed <= LARGEST_SECTION ||
           fail(error, "it would expand past the limit of %d MiB", (int)(LARGEST_SECTION / MIB));
}

GBytes *segment_decompress(const void *data, size_t size, GError **error)
{
    const unsigned long long claimed = ZSTD_getFrameContentSize(data, size);

    if (!frame_size_check(claimed, error))
        return NULL;
    g_autofree void *content = g_malloc(claimed + 1);
    const size_t length = ZSTD_decompress(content, claimed, data, size);

    if (ZSTD_getErrorCode(length) == ZSTD_error_memory_allocation)
        memory_exhausted();
    if (!ZSTD_isError(length))
        return g_bytes_new_take(g_steal_pointer(&content), length);
    (void)fail(error, "it cannot be decompressed: %s", ZSTD_getErrorName(length));
    return NULL;
}

bool segment_checksum_holds(const void *data, size_t size, uint32_t checksum, GError **error)
{
    return crc32_z(0, data, size) == checksum ||
           fail(error, "it is damaged or cut short, as its checksum is wrong");
}

bool segment_fail_invalid(GError **error)
{
    return fail(error, "its content is not a valid summary");
}

bool segment_fail_too_large(GError **error)
{
    return fail(error, "it would expand past the limit of %d rows and names", MOST_SEGMENT_ITEMS);
}
