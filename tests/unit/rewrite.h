/* Gets past the checksums of format 2, for the unit tests and the fuzzer. */
#pragma once

#include "store/segment.h"

#include <summary2.pb-c.h>
#include <zlib.h>
#include <zstd.h>

/* A file of one segment again, after `change` has had the content of its nth section, in a circle.
 */
static inline GBytes *section_rewrite(GBytes *file, uint32_t nth,
                                      void (*change)(GByteArray *, void *), void *context)
{
    const uint8_t *start = g_bytes_get_data(file, NULL),
                  *at = start + sizeof(struct segment_header);
    struct segment_header header = *(const struct segment_header *)start;
    uint32_t size = *(const uint32_t *)at;
    Stored2__Contents *contents = stored2__contents__unpack(NULL, size, at + sizeof(size));
    GByteArray *body = g_byte_array_new(), *out = g_byte_array_new();

    at += sizeof(size) + size;
    for (size_t i = 0; i < contents->n_sections; i++) {
        Stored2__Section *section = contents->sections[i];
        g_autoptr(GByteArray) content =
            g_bytes_unref_to_array(segment_decompress(at, section->size, NULL));

        at += section->size;
        if (i == nth % contents->n_sections)
            change(content, context);
        g_autofree uint8_t *frame = g_malloc(ZSTD_compressBound(content->len));
        section->size =
            ZSTD_compress(frame, ZSTD_compressBound(content->len), content->data, content->len, 1);
        section->checksum = crc32(0, frame, section->size);
        g_byte_array_append(body, frame, section->size);
    }
    g_autofree uint8_t *table = g_malloc(stored2__contents__get_packed_size(contents));
    size = stored2__contents__pack(contents, table);
    header.checksum = crc32(0, table, size);
    g_byte_array_append(out, (const uint8_t *)&header, sizeof(header));
    g_byte_array_append(out, (const uint8_t *)&size, sizeof(size));
    g_byte_array_append(g_byte_array_append(out, table, size), body->data, body->len);
    g_byte_array_unref(body);
    stored2__contents__free_unpacked(contents, NULL);
    return g_byte_array_free_to_bytes(out);
}
