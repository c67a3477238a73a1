/*
 * Reads a runtime's memory, which may be torn, stale or hostile. A failure gives zeros and marks
 * the step as failed, so that a step can read on and be checked once.
 */
#pragma once

#include "scratch.h"

#define PAGE_BYTES 4096
#define LONGEST_READ (TEXT_FILE_BYTES + 8)
#define REPLAYED_READS 48

/*
 * Only the main function of the one program that walks other tasks can read their memory. So a step
 * that needs more notes where and fails, and is made again once that has been copied to here.
 */
struct replay {
    __u32 copied; /* how many of the reads */
    __u32 wanted; /* the next one has been asked for */
    struct language_cursor before;
    struct replayed_read {
        __u64 address;
        __u32 bytes, failed;
        char data[LONGEST_READ];
    } reads[REPLAYED_READS];
};

ARRAY(replays, struct replay, 1);

/* `to` is an offset in the scratch. */
int memory_replay(struct scratch *scratch, __u64 to, __u64 bytes, __u64 address);

static __always_inline void memory_read(struct scratch *scratch, void *to, __u64 offset,
                                        __u64 bytes, __u64 address)
{
    if (scratch->walk.copied_from)
        memory_replay(scratch, offset, bytes, address);
    else if (!settings.user_memory || bpf_probe_read_user(to, bytes, (void *)address))
        scratch->language.failed = true;
}

static __always_inline void memory_expect(struct scratch *scratch, bool holds)
{
    if (!holds)
        scratch->language.failed = true;
}

/* Reads the start of an object, for the two below to take fields from. */
static __always_inline void object_read(struct scratch *scratch, __u64 address, __u64 bytes)
{
    memory_read(scratch, scratch->language.object,
                __builtin_offsetof(struct scratch, language.object),
                at_most(bytes, sizeof(scratch->language.object)), address);
}

static __always_inline __u64 object_word(const struct scratch *scratch, __u32 offset)
{
    return scratch->language.object[offset / 8 % OBJECT_WORDS];
}

/* A narrow field is in the low bits. */
static __always_inline __u32 object_bits(const struct scratch *scratch, __u32 offset)
{
    return object_word(scratch, offset) >> offset % 8 * 8;
}

/* Reads a string's header, and as much as `bytes` in all if that is in the same page. */
static __always_inline void object_read_string(struct scratch *scratch, __u64 address, __u64 header,
                                               __u64 bytes)
{
    const __u64 in_page = PAGE_BYTES - address % PAGE_BYTES;

    scratch->language.object_at = address;
    scratch->language.object_bytes = in_page >= bytes ? bytes : header;
    object_read(scratch, address, scratch->language.object_bytes);
}

/* Reads a frame, unless an earlier read took it in. Its callers are at lower addresses or higher.
 */
static __always_inline void frame_read(struct scratch *scratch, __u64 address, __u64 bytes,
                                       bool lower)
{
    struct language_walk *walk = &scratch->language;
    const __u64 end = address + bytes, most = sizeof(walk->frames);

    memory_expect(scratch, !(address % 8));
    if (address >= walk->frames_at && end <= walk->frames_at + walk->frames_bytes && end > address)
        return;
    const __u64 room = lower ? address % PAGE_BYTES : -end % PAGE_BYTES;
    const __u64 more = room < most - bytes ? room : most - bytes;

    walk->frames_at = lower ? address - more : address;
    memory_read(scratch, walk->frames, __builtin_offsetof(struct scratch, language.frames),
                at_most(bytes + more, most), walk->frames_at);
    walk->frames_bytes = walk->failed ? 0 : bytes + more;
}

/* A field of a frame that has been read. A narrow one is in the low bits. */
static __always_inline __u64 frame_field(const struct scratch *scratch, __u64 frame, __u32 offset)
{
    const __u64 at = frame - scratch->language.frames_at + offset;

    return scratch->language.frames[at / 8 % FRAMES_WORDS] >> at % 8 * 8;
}

/* It takes the place of the object that was read. */
static __always_inline __u64 memory_word(struct scratch *scratch, __u64 address)
{
    object_read(scratch, address, sizeof(__u64));
    return scratch->language.object[0];
}

/* It leaves the object alone. */
static __always_inline __u64 memory_peek(struct scratch *scratch, __u64 address)
{
    memory_read(scratch, &scratch->language.word, __builtin_offsetof(struct scratch, language.word),
                sizeof(__u64), address);
    return scratch->language.word;
}

/* Enough of an object for the fields at these offsets. */
static __always_inline __u64 object_bytes(__u32 first, __u32 second)
{
    return ((first > second ? first : second) | 7) + 1;
}
