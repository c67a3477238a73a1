/* Reads V8's objects and strings. A pointer to one has its lowest bit set; a number has not. */
#pragma once

#include "unwind/runtimes/language.h"

#define V8_TAG 1
#define MAP_TYPE_WORD 8
#define MAP_TYPE_SHIFT 32

/* A string's type, and its fields. */
#define FIRST_NONSTRING_TYPE 128
#define STRING_FORM 7
#define STRING_FLAT 0
#define STRING_JOINED 1
#define STRING_EXTERNAL 2
#define STRING_SLICED 3
#define STRING_ONE_BYTE 8
#define STRING_UNCACHED 16
#define STRING_LENGTH 12
#define STRING_FIRST 16
#define STRING_SECOND 24
#define STRING_BYTES 32

#define STRING_INDIRECTIONS 3
#define STRING_NODES (2 * V8_PENDING_STRINGS)

enum v8_string_kind {
    V8_NO_STRING,
    V8_CHARACTERS,
    V8_TWO_STRINGS
};

static __always_inline __s32 v8_number(__u64 word)
{
    return (__s32)(word >> 32);
}

/* From an object's first word. While the collector moves the object, that leads to its copy. */
static __always_inline __u16 v8_type_by_map(struct scratch *scratch, __u64 map)
{
    if (!(map & V8_TAG))
        map = memory_peek(scratch, map);
    return memory_peek(scratch, map - V8_TAG + MAP_TYPE_WORD) >> MAP_TYPE_SHIFT;
}

/* -1 for a number. */
__noinline int v8_type(struct scratch *scratch, __u64 object)
{
    return scratch && (object & V8_TAG)
               ? v8_type_by_map(scratch, memory_peek(scratch, object - V8_TAG))
               : -1;
}

/* Leaves what it finds in the walk's `string`. */
__noinline enum v8_string_kind v8_read_string(struct scratch *scratch, __u64 object)
{
    if (!scratch)
        return V8_NO_STRING;
    struct v8_string *string = &scratch->language.string;
    __u64 skipped = 0;

    string->length = 0;
#pragma nounroll
    for (int i = 0; i < STRING_INDIRECTIONS && (object & V8_TAG); i++) {
        object_read(scratch, object - V8_TAG, STRING_BYTES);
        const __u64 map = object_word(scratch, 0);

        /* Its copy may have another form, as the collector drops a join that has one part. */
        if (!(map & V8_TAG)) {
            object = map + V8_TAG;
            continue;
        }
        const __u16 type = v8_type_by_map(scratch, map), form = type & STRING_FORM;

        if (type >= FIRST_NONSTRING_TYPE || (form == STRING_EXTERNAL && (type & STRING_UNCACHED)))
            break;
        if (!string->length)
            string->length = object_bits(scratch, STRING_LENGTH);
        string->width = type & STRING_ONE_BYTE ? 1 : 2;
        string->first = object_word(scratch, STRING_FIRST);
        string->second = object_word(scratch, STRING_SECOND);
        if (form == STRING_JOINED)
            return V8_TWO_STRINGS;
        if (form == STRING_FLAT || form == STRING_EXTERNAL) {
            string->text = (form == STRING_FLAT ? object - V8_TAG + STRING_FIRST : string->second) +
                           skipped * string->width;
            return V8_CHARACTERS;
        }
        skipped += form == STRING_SLICED ? v8_number(string->second) : 0;
        object = string->first;
    }
    string->length = 0;
    return V8_NO_STRING;
}

/*
 * Takes the last of the pending strings, and adds it to the text or else splits it. Returns whether
 * there are more.
 */
static __always_inline bool v8_add_piece(struct scratch *scratch, enum text_role role)
{
    struct v8_string *string = &scratch->language.string;
    const __u64 last = at_most(--string->count, V8_PENDING_STRINGS - 2);
    const enum v8_string_kind kind = v8_read_string(scratch, string->pending[last]);

    if (kind == V8_TWO_STRINGS) {
        string->pending[last] = string->second;
        string->pending[last + 1] = string->first;
        string->count += 2;
    } else if (string->length) {
        memory_expect(scratch, text_has_room(&scratch->language));
        scratch->language.object_bytes = 0;
        text_add(scratch, role, string->text, string->length, string->width);
    }
    memory_expect(scratch, string->count < V8_PENDING_STRINGS);
    return string->count && !scratch->language.failed;
}

/* Adds each of its pieces to the text, and so nothing if it is empty or is no string. */
static __always_inline void v8_add_string(struct scratch *scratch, enum text_role role,
                                          __u64 object)
{
    struct v8_string *string = &scratch->language.string;

    string->pending[0] = object;
    string->count = 1;
#pragma nounroll
    for (int i = 0; i < STRING_NODES; i++)
        if (!v8_add_piece(scratch, role))
            return;
    memory_expect(scratch, false);
}
