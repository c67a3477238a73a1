#include "store/envelope.h"
#include "base/error.h"
#include "store/codec.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define MAGIC "AGGPROF"
#define COMPRESSION_LEVEL 3
#define READ_STEP (64 * KIB)

/* Little-endian. */
struct header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* CRC-32 of all that follows; zstd's own leaves out its frame header */
};

GBytes *envelope_pack(const struct summary *summary, GError **error)
{
    g_autoptr(GBytes) content = summary_encode(summary);
    const size_t size = g_bytes_get_size(content);
    const size_t bound = ZSTD_compressBound(size);

    if (sizeof(struct header) + bound > LARGEST_SUMMARY) {
        (void)fail(error,
                   "the summary is larger than the format's %d MiB; record for less time, "
                   "or at a lower rate",
                   (int)(LARGEST_SUMMARY / MIB));
        return NULL;
    }
    struct header *file = g_malloc(sizeof(*file) + bound);
    const size_t packed =
        ZSTD_compress(file + 1, bound, g_bytes_get_data(content, NULL), size, COMPRESSION_LEVEL);
    if (ZSTD_isError(packed)) {
        (void)fail(error, "cannot compress the summary: %s", ZSTD_getErrorName(packed));
        g_free(file);
        return NULL;
    }
    *file = (struct header){MAGIC, GUINT32_TO_LE(FORMAT_VERSION),
                            GUINT32_TO_LE(crc32_z(0, (const Bytef *)(file + 1), packed))};
    return g_bytes_new_take(file, sizeof(*file) + packed);
}

/* Checks as much of a header as there is. */
static bool header_check(const void *data, size_t size, struct header *header, GError **error)
{
    if (!size)
        return fail(error, "it is empty");
    if (memcmp(data, MAGIC, MIN(size, sizeof(MAGIC))) != 0)
        return fail(error, "it is not an aggprof summary");
    if (size < sizeof(*header))
        return fail(error, "it is cut short");
    memcpy(header, data, sizeof(*header));
    const uint32_t version = GUINT32_FROM_LE(header->version);
    if (version > FORMAT_VERSION)
        return fail(error,
                    "it has format version %u, and this aggprof reads up to %d; upgrade "
                    "aggprof",
                    version, FORMAT_VERSION);
    return version || fail(error, "it is damaged, as its format version is 0");
}

static bool body_unpack(const void *data, size_t size, void **content, size_t *length,
                        GError **error)
{
    struct header header;

    if (!header_check(data, size, &header, error))
        return false;
    const Bytef *body = (const Bytef *)data + sizeof(header);
    size -= sizeof(header);
    if (crc32_z(0, body, size) != GUINT32_FROM_LE(header.checksum))
        return fail(error, "it is damaged or cut short, as its checksum is wrong");

    const unsigned long long claimed = ZSTD_getFrameContentSize(body, size);
    if (claimed == ZSTD_CONTENTSIZE_ERROR || claimed == ZSTD_CONTENTSIZE_UNKNOWN)
        return fail(error, "its content is not a zstd frame of known size");
    if (claimed > LARGEST_SUMMARY)
        return fail(error, "it would expand past the limit of %d MiB",
                    (int)(LARGEST_SUMMARY / MIB));
    *content = g_malloc(claimed);
    *length = ZSTD_decompress(*content, claimed, body, size);
    if (ZSTD_isError(*length))
        return fail(error, "it cannot be decompressed: %s", ZSTD_getErrorName(*length));
    return true;
}

struct summary *envelope_unpack(const void *data, size_t size, GError **error)
{
    g_autofree void *content = NULL;
    size_t length = 0;

    if (!body_unpack(data, size, &content, &length, error))
        return NULL;
    return summary_decode(content, length, error);
}

/* Stops early at what is plainly something else, such as a large perf.data. */
static bool bytes_read(int fd, GByteArray *bytes, GError **error)
{
    struct header header;

    for (;;) {
        const guint had = bytes->len;
        g_byte_array_set_size(bytes, had + READ_STEP);
        const ssize_t got = read(fd, bytes->data + had, READ_STEP);

        if (got < 0)
            return fail(error, "%s", g_strerror(errno));
        g_byte_array_set_size(bytes, had + (guint)got);
        if (!got)
            return true;
        if (bytes->len >= sizeof(header) && !header_check(bytes->data, bytes->len, &header, error))
            return false;
        if (bytes->len > LARGEST_SUMMARY)
            return fail(error, "it is larger than the limit of %d MiB",
                        (int)(LARGEST_SUMMARY / MIB));
    }
}

struct summary *envelope_read(int fd, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    return bytes_read(fd, bytes, error) ? envelope_unpack(bytes->data, bytes->len, error) : NULL;
}

bool envelope_has_magic(int fd)
{
    char magic[sizeof(MAGIC)];

    return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
           !memcmp(magic, MAGIC, sizeof(magic));
}
