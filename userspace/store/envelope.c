#include "store/envelope.h"
#include "base/error.h"
#include "store/codec.h"
#include "summary/merge.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define MAGIC "AGGPROF"
#define WINDOWS_FOR_A_DIGEST 4
#define READ_STEP (64 * KIB)

/* Little-endian. */
struct header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* CRC-32 of all that follows; zstd's own leaves out its frame header */
};

/* A frame that zstd's own tools pass over. */
struct digest_header {
    uint32_t magic, size;
};

static bool frame_append(GByteArray *file, const struct summary *summary, enum packing packing,
                         GError **error)
{
    g_autoptr(GBytes) content = summary_encode(summary);
    const size_t size = g_bytes_get_size(content);
    const size_t bound = ZSTD_compressBound(size), start = file->len;

    if (start + bound > LARGEST_SUMMARY || summary_items(summary) > MOST_SUMMARY_ITEMS)
        return fail(error, "the summary is larger than the format allows; record for less time, or "
                           "at a lower rate");
    g_byte_array_set_size(file, start + bound);
    const size_t packed =
        ZSTD_compress(file->data + start, bound, g_bytes_get_data(content, NULL), size, packing);

    if (ZSTD_isError(packed))
        return fail(error, "cannot compress the summary: %s", ZSTD_getErrorName(packed));
    g_byte_array_set_size(file, start + packed);
    return true;
}

static bool digest_append(GByteArray *file, const struct summary *summary, enum packing packing,
                          GError **error)
{
    g_autoptr(summary_t) digest = summary_digest(summary);
    const guint start = file->len;
    struct digest_header header = {GUINT32_TO_LE(ZSTD_MAGIC_SKIPPABLE_START), 0};

    g_byte_array_set_size(file, start + sizeof(header));
    if (!frame_append(file, digest, packing, error))
        return false;
    header.size = GUINT32_TO_LE(file->len - start - sizeof(header));
    memcpy(file->data + start, &header, sizeof(header));
    return true;
}

GBytes *envelope_pack(const struct summary *summary, enum packing packing, GError **error)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    struct header header = {MAGIC, GUINT32_TO_LE(FORMAT_VERSION), 0};

    g_byte_array_set_size(file, sizeof(header));
    if (!frame_append(file, summary, packing, error) ||
        (summary->windows->len >= WINDOWS_FOR_A_DIGEST &&
         !digest_append(file, summary, packing, error)))
        return NULL;
    header.checksum =
        GUINT32_TO_LE(crc32_z(0, file->data + sizeof(header), file->len - sizeof(header)));
    memcpy(file->data, &header, sizeof(header));
    return g_byte_array_free_to_bytes(g_steal_pointer(&file));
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

static bool body_unpack(const void *data, size_t size, bool digest, void **content, size_t *length,
                        GError **error)
{
    struct header header;

    if (!header_check(data, size, &header, error))
        return false;
    const Bytef *body = (const Bytef *)data + sizeof(header);
    size -= sizeof(header);
    if (crc32_z(0, body, size) != GUINT32_FROM_LE(header.checksum))
        return fail(error, "it is damaged or cut short, as its checksum is wrong");

    const size_t first = ZSTD_findFrameCompressedSize(body, size);

    if (digest && !ZSTD_isError(first) && size - first > sizeof(struct digest_header)) {
        body += first + sizeof(struct digest_header);
        size -= first + sizeof(struct digest_header);
    }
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

static struct summary *unpack(const void *data, size_t size, bool digest, GError **error)
{
    g_autofree void *content = NULL;
    size_t length = 0;

    if (!body_unpack(data, size, digest, &content, &length, error))
        return NULL;
    return summary_decode(content, length, error);
}

struct summary *envelope_unpack(const void *data, size_t size, GError **error)
{
    return unpack(data, size, false, error);
}

struct summary *envelope_unpack_digest(const void *data, size_t size, GError **error)
{
    return unpack(data, size, true, error);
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

GBytes *envelope_load(int fd, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    return bytes_read(fd, bytes, error) ? g_byte_array_free_to_bytes(g_steal_pointer(&bytes))
                                        : NULL;
}

struct summary *envelope_read(int fd, GError **error)
{
    g_autoptr(GBytes) bytes = envelope_load(fd, error);

    return bytes ? envelope_unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
                 : NULL;
}

bool envelope_has_magic(int fd)
{
    char magic[sizeof(MAGIC)];

    return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
           !memcmp(magic, MAGIC, sizeof(magic));
}
