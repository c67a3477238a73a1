/*
 * A virtual thread that has run again has only its newest frames on the stack. They return to a
 * stub that fetches more from its chunks, which are stretches of stack in the Java heap.
 */
#pragma once

#include "unwind/runtimes/java_frames.h"

/* A generational ZGC's pointer is shifted up to one of four bits that say how recent it is. */
#define COLOR_SHIFT 12
#define ADDRESS_BITS 48

/*
 * Whether the frame is that stub's. The thread's entry comes next, after any arguments on the
 * stack. The frame pointer is mostly the entry's, and else it is taken that there are none.
 */
static __always_inline bool java_meet_chunks(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const __u64 entry_bytes = scratch->language.runtime.java.entry_bytes;

    if (!entry_bytes || !at->java.after_java || at->java.scope != SCOPE_ROUTINES ||
        at->next.ip == java_variable(scratch, JAVA_CALL_STUB))
        return false;
    at->java.entry = at->next.fp - entry_bytes;
    if (at->java.entry - at->next.sp >= LARGEST_STUB_FRAME)
        at->java.entry = at->next.sp;
    at->next.stage = JAVA_CHUNK;
    return true;
}

static __always_inline __u64 java_object_field(struct scratch *scratch, __u64 object,
                                               enum java_variable field)
{
    return memory_peek(scratch, object + (__u16)java_variable(scratch, field));
}

static __always_inline __u64 java_object_at(struct scratch *scratch, __u64 object,
                                            enum java_variable field)
{
    __u64 pointer = java_object_field(scratch, object, field);

    if ((__u8)java_variable(scratch, JAVA_OOPS_ARE_NARROW)) {
        pointer = (__u64)(__u32)pointer << (java_variable(scratch, JAVA_OOP_SHIFT) & 7);
        return pointer ? pointer + java_variable(scratch, JAVA_OOP_BASE) : 0;
    }
    const __u64 color = pointer >> COLOR_SHIFT & 15;

    if (pointer >> ADDRESS_BITS)
        return (pointer >> (COLOR_SHIFT + 1)) / (color ?: 1) & ~7ULL;
    return pointer >> 16 ? pointer : 0; /* a null has a color too */
}

/* In some builds an entry starts with one word more. The one before the continuation is null. */
static __always_inline __u64 java_continuation(struct scratch *scratch)
{
    object_read(scratch, scratch->language.at.java.entry, 24);
    return object_word(scratch, 8) ?: object_word(scratch, 16);
}

/* Goes on with the next chunk or, after the last, with the thread that carries them. */
__noinline int java_enter_chunk(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_cursor *at = &scratch->language.at;

    memory_expect(scratch, scratch->language.runtime.java.variables[JAVA_TAIL]);
    const __u64 chunk = at->java.chunk
                            ? java_object_at(scratch, at->java.chunk, JAVA_CHUNK_PARENT)
                            : java_object_at(scratch, java_continuation(scratch), JAVA_TAIL);

    at->java.chunk = chunk;
    at->next = (struct stack_frame){.sp = at->java.entry};
    if (!chunk) {
        at->next.ip = java_variable(scratch, JAVA_ENTRY_RETURN);
        return 0;
    }
    const __u64 start = chunk + (__u16)java_variable(scratch, JAVA_CHUNK_STACK);

    at->java.chunk_end = start + 8ULL * (__u32)java_object_field(scratch, chunk, JAVA_CHUNK_BOTTOM);
    at->next.sp = start + 8ULL * (__u32)java_object_field(scratch, chunk, JAVA_CHUNK_SP) - 16;
    java_pop(scratch, at->next.sp, at->next.sp + 16);
    return 0;
}
