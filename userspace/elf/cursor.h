/*
 * Reads little-endian data that cannot be trusted. A read past the end gives zero and marks the
 * cursor as failed, so a caller may read several fields and check once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){data, (const uint8_t *)data + size, false};
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->failed && cursor->at < cursor->end;
}

/* Moves on by `size` bytes, and returns where they start; or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > (uint64_t)(cursor->end - cursor->at)) {
        cursor->failed = true;
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

/* The same, as a cursor over those bytes. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);

    return bytes ? cursor_over(bytes, size) : (struct cursor){.failed = true};
}

/* Of one to eight bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t value = 0;

    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
    return sign_extend(cursor_unsigned(cursor, size), 8 * size);
}

static inline uint64_t cursor_leb128(struct cursor *cursor, unsigned *bits)
{
    uint64_t value = 0, byte;

    *bits = 0;
    do {
        byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << *bits;
        *bits += 7;
    } while ((byte & 0x80) && *bits < 64);
    return value;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    unsigned bits;

    return cursor_leb128(cursor, &bits);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
    unsigned bits;
    const uint64_t value = cursor_leb128(cursor, &bits);

    return sign_extend(value, bits);
}
