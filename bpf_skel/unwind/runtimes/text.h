/*
 * Copies a function's text into the scratch, and hashes it. A runtime reuses the addresses of code
 * that it has freed, so that is done for every frame, unless the runtime numbers its code.
 */
#pragma once

#include "tables/sides.h"
#include "unwind/runtimes/hints.h"

#define TEXT_FIRST_WORD STACK_WORDS
/* No name is near this long, so it is not a name. */
#define LONGEST_STRING (1 << 20)

/* How much of a string to read at first, with its header. Nearly all fit. */
#define USUAL_NAME_BYTES 104
#define USUAL_FILE_BYTES 168

#define PART_WORDS(bytes) ((bytes) / 8 + 2)
_Static_assert(PART_WORDS(TEXT_FILE_BYTES) + 2 * PART_WORDS(TEXT_NAME_BYTES) <= PATH_WORDS,
               "a text must fit where a path does");

static __always_inline void text_read_string(struct scratch *scratch, enum text_role role,
                                             __u64 address, __u64 header)
{
    object_read_string(scratch, address, header,
                       role == TEXT_FILE ? USUAL_FILE_BYTES : USUAL_NAME_BYTES);
}

static __always_inline __u64 text_next_word(const struct scratch *scratch)
{
    return at_most(TEXT_FIRST_WORD + scratch->language.text_words,
                   SCRATCH_WORDS - PART_WORDS(TEXT_NAME_BYTES));
}

static __always_inline void text_end_part(struct language_walk *walk, enum text_role role,
                                          __u64 bytes, __u64 hash)
{
    walk->text_words += PART_WORDS(bytes);
    walk->hash = hash;
    if (role == TEXT_FILE) {
        walk->file_hash = hash;
        walk->file_words = walk->text_words;
    }
}

/* An interpreter's strings do, as it is written in C. That tells them from other memory. */
static __always_inline bool text_ends_in_zero(const struct language_walk *walk)
{
    return !walk->runtime.on_stack;
}

/* Whether text_read_string has read all of a string, of bytes that need no decoding. */
static __always_inline bool text_is_at_hand(const struct language_walk *walk, __u64 address,
                                            __u64 length, __u32 width)
{
    const __u64 offset = address - walk->object_at;

    return width <= 1 && !(offset % 8) && offset < walk->object_bytes &&
           length < walk->object_bytes - offset;
}

/* As text_add, for such a string. Where returns are guarded against speculation, calls are dear. */
static __always_inline void text_add_at_hand(struct scratch *scratch, enum text_role role,
                                             __u64 address, __u64 length, __u32 width)
{
    struct language_walk *walk = &scratch->language;
    const __u64 offset = address - walk->object_at;
    __u64 *words = &scratch->words[text_next_word(scratch)];
    __u64 hash = keyed_mix(walk->hash, words[0] = length | role << 16 | width << 24);
    const __u64 whole_words = at_most(length / 8, USUAL_FILE_BYTES / 8);
    __u64 count = whole_words;

    barrier_var(count);
#pragma nounroll
    for (__u64 i = 0; i < USUAL_FILE_BYTES / 8 && i < count; i++)
        hash = keyed_mix(hash, words[1 + i] = object_word(scratch, offset + 8 * i));
    const __u64 last = object_word(scratch, offset + length), bits = length % 8 * 8;

    memory_expect(scratch, !(last >> bits & 0xff) || !text_ends_in_zero(walk));
    words[1 + whole_words] = last & ((1ULL << bits) - 1);
    text_end_part(walk, role, length, keyed_mix(hash, last & ((1ULL << bits) - 1)));
}

/*
 * Adds a string of `length` code points. Its header must be what text_read_string has just read.
 */
int text_add(struct scratch *scratch, enum text_role role, __u64 address, __u64 length,
             __u32 width);

/*
 * Starts a text. `file` is the object that names its source, or 0 for none. Returns whether the
 * caller must add that, as the frame before had another.
 */
static __always_inline bool text_begin(struct scratch *scratch, __u64 file)
{
    struct language_walk *walk = &scratch->language;
    const bool same = file && file == walk->file;

    walk->hash = same ? walk->file_hash : CAPTURE_KEY.seed;
    walk->text_words = same ? walk->file_words : 0;
    walk->file = file;
    return file && !same;
}

/* Whether there is room for another part, however long. There always is for the first three. */
static __always_inline bool text_has_room(const struct language_walk *walk)
{
    return walk->text_words + PART_WORDS(TEXT_FILE_BYTES) <= PATH_WORDS;
}

static __always_inline void text_add_line(struct scratch *scratch, __u32 line)
{
    __u64 *words = &scratch->words[text_next_word(scratch)];

    words[0] = sizeof(line) | TEXT_LINE << 16;
    words[1] = line;
    text_end_part(&scratch->language, TEXT_LINE, sizeof(line),
                  keyed_mix(keyed_mix(scratch->language.hash, words[0]), line));
}

static __always_inline __u64 text_key_in_window(const struct scratch *scratch)
{
    return scratch->language.key + side_sequence(scratch->side);
}

/* Gives the step's function its key. Returns whether that recalls its text and its `key_more`. */
static __always_inline bool text_recall(struct scratch *scratch, __u64 key)
{
    struct language_walk *walk = &scratch->language;

    walk->function = walk->key = key;
    walk->hash = hint_get(scratch, HINT_FUNCTION, text_key_in_window(scratch));
    walk->key_more = walk->hint_more;
    walk->recalled = walk->hash != 0;
    return walk->recalled;
}

/* For a function with a key, once the window has its text. */
int text_remember(struct scratch *scratch);
