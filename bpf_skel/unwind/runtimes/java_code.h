/* Finds what an address in HotSpot's code cache belongs to: a stub, the interpreter or a method. */
#pragma once

#include "unwind/native.h"
#include "unwind/runtimes/language.h"

#define CODE_HEAPS 3
#define HOPS_PER_STEP 8
#define FREE_SEGMENT 0xff
#define PLACE_BYTES 16 /* a PcDesc: an offset in the code, and that of its scope */
#define PLACE_BISECTIONS 16

#define FIRST_WITH_OFFSETS 23

/* In place of a scope, for code that is no method's. */
#define SCOPE_INTERPRETER 1
#define SCOPE_ROUTINES 2
#define NAME_ROUTINES 0x74756f5262757453ULL /* "StubRout" */
#define QUEUE_BUFFER 8
#define LARGEST_CODE_ALIGNMENT 256

enum java_stage {
    JAVA_FRAME,
    JAVA_SEGMENTS, /* the segment map is being followed to the start of the frame's code */
    JAVA_SCOPES,   /* the frame has been left, but has more inlined methods */
    JAVA_CHUNK     /* a virtual thread's next chunk is to be entered */
};

static __always_inline __u64 java_variable(struct scratch *scratch, enum java_variable variable)
{
    const struct language_walk *walk = &scratch->language;

    return memory_peek(scratch,
                       walk->bias + walk->runtime.globals + walk->runtime.java.variables[variable]);
}

static __always_inline bool java_is_code(const struct java_cursor *at, __u64 address)
{
    return address - at->low < at->high - at->low;
}

static __always_inline void java_find_bounds(struct scratch *scratch)
{
    struct java_cursor *at = &scratch->language.at.java;

    at->low = hint_get(scratch, HINT_THREAD, 0);
    at->high = scratch->language.hint_more;
    if (at->low)
        return;
    at->low = java_variable(scratch, JAVA_LOW_BOUND);
    at->high = java_variable(scratch, JAVA_HIGH_BOUND);
    /* While the JVM starts, they do not yet take in every heap. */
    if (java_variable(scratch, JAVA_CALL_STUB))
        hint_put(scratch, HINT_THREAD, 0, at->low, at->high);
}

/* Starts the search at the segment of the frame's address. */
__noinline int java_find_segment(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const struct java_layout *layout = &scratch->language.runtime.java;
    struct language_cursor *at = &scratch->language.at;
    const __u64 heaps =
        memory_peek(scratch, java_variable(scratch, JAVA_HEAPS) + layout->array_data);

#pragma nounroll
    for (__u64 i = 0; i < CODE_HEAPS; i++) {
        object_read(scratch, memory_peek(scratch, heaps + 8 * i), layout->heap_shift + 8);
        const __u64 low = object_word(scratch, layout->heap_memory + layout->space_low);

        if (at->next.ip - low <
            object_word(scratch, layout->heap_memory + layout->space_high) - low) {
            at->java.shift = object_bits(scratch, layout->heap_shift) & 15;
            const __u64 index = (at->next.ip - low) >> at->java.shift;

            at->java.segment =
                object_word(scratch, layout->heap_segments + layout->space_low) + index;
            at->java.block = low + (index << at->java.shift);
            return 0;
        }
    }
    memory_expect(scratch, false);
    return 0;
}

/* Each segment's byte says how far back to go. Returns whether the block's start was reached. */
__noinline bool java_follow_segments(struct scratch *scratch)
{
    if (!scratch)
        return false;
    struct java_cursor *at = &scratch->language.at.java;

#pragma nounroll
    for (int hop = 0; hop < HOPS_PER_STEP; hop++) {
        const __u64 back = memory_peek(scratch, at->segment & ~7ULL) >> at->segment % 8 * 8 & 0xff;

        memory_expect(scratch, back != FREE_SEGMENT);
        if (!back)
            return true;
        at->segment -= back;
        at->block -= back << at->shift;
    }
    return false;
}

static __always_inline __u64 java_blob_word(const struct scratch *scratch, __u32 field)
{
    return object_word(scratch, scratch->language.runtime.java.block_bytes + field);
}

static __always_inline __u32 java_blob_bits(const struct scratch *scratch, __u32 field)
{
    return object_bits(scratch, scratch->language.runtime.java.block_bytes + field);
}

static __always_inline void java_take_nmethod(struct scratch *scratch, __u64 blob)
{
    const struct java_layout *layout = &scratch->language.runtime.java;
    struct java_code *code = &scratch->language.code;
    const bool offsets = scratch->language.runtime.major >= FIRST_WITH_OFFSETS;
    const __u64 data = offsets ? java_blob_word(scratch, layout->nmethod_immutable) : blob;

    code->method = java_blob_word(scratch, layout->nmethod_method);
    code->original_ip = java_blob_bits(scratch, layout->nmethod_original_ip);
    code->places = data + java_blob_bits(scratch, layout->nmethod_places);
    code->places_end = data + java_blob_bits(scratch, layout->nmethod_places_end);
    code->metadata = java_blob_bits(scratch, layout->nmethod_metadata);
    if (offsets) {
        code->metadata += java_blob_word(scratch, layout->blob_mutable);
        code->scopes = data + java_blob_bits(scratch, layout->nmethod_scopes);
        code->deoptimize = blob + java_blob_bits(scratch, layout->nmethod_deoptimize);
    } else {
        code->metadata += blob;
        code->scopes = java_blob_word(scratch, layout->nmethod_scopes);
        code->deoptimize = java_blob_word(scratch, layout->nmethod_deoptimize);
    }
}

/* Reads the cursor's block into `code`. Returns whether it is in use, and holds the frame. */
__noinline bool java_read_code(struct scratch *scratch)
{
    if (!scratch)
        return false;
    struct language_walk *walk = &scratch->language;
    const struct java_layout *layout = &walk->runtime.java;
    struct java_code *code = &walk->code;
    const __u64 blob = walk->at.java.block + layout->block_bytes;

    object_read(scratch, walk->at.java.block, layout->block_bytes + layout->nmethod_bytes);
    const __u32 size = java_blob_bits(scratch, layout->blob_size);

    code->name = java_blob_word(scratch, layout->blob_name);
    code->start = walk->runtime.major >= FIRST_WITH_OFFSETS
                      ? blob + java_blob_bits(scratch, layout->blob_code)
                      : java_blob_word(scratch, layout->blob_code);
    code->frame_bytes = 8 * java_blob_bits(scratch, layout->blob_frame_size);
    code->frame_complete = (__u16)java_blob_bits(scratch, layout->blob_frame_complete);
    code->method = code->id = 0;
    if ((__u16)java_blob_bits(scratch, layout->blob_header_size) == layout->nmethod_bytes) {
        code->id = java_blob_bits(scratch, layout->nmethod_id);
        java_take_nmethod(scratch, blob);
    }
    code->check = keyed_mix(code->name + size, code->id);
    return (__u8)object_bits(scratch, layout->block_used) == 1 && walk->at.next.ip - blob < size;
}

/* A name is one of the file's constants. The JVM seldom reads those, so it may not be resident. */
static __always_inline __u32 java_stub_scope(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const __u64 interpreter =
        memory_peek(scratch, java_variable(scratch, JAVA_INTERPRETER) + QUEUE_BUFFER);

    if (interpreter - walk->code.start < LARGEST_CODE_ALIGNMENT)
        return SCOPE_INTERPRETER;
    if (scratch->walk.copied_from)
        return memory_peek(scratch, walk->code.name) == NAME_ROUTINES ? SCOPE_ROUTINES : 0;
    const __u64 name = native_code_at(&scratch->walk, walk->code.name);

    return !name || name == NAME_ROUTINES ? SCOPE_ROUTINES : 0;
}

/*
 * A compiled method notes its scope at each call and safepoint. Between those, the next one's is
 * the best there is. 0 stands for the method itself.
 */
__noinline __u32 java_find_scope(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const struct java_code *code = &scratch->language.code;

    if (!code->method)
        return java_stub_scope(scratch);
    __u64 first = code->places, count = (code->places_end - first) / PLACE_BYTES, found = 0;

#pragma nounroll
    for (int i = 0; i < PLACE_BISECTIONS && count; i++) {
        const __u64 half = count / 2, place = memory_peek(scratch, first + half * PLACE_BYTES);
        /* As a mask, so that the verifier has one path to follow. */
        __u64 before = ((__s32)place - (__s64)(scratch->language.at.next.ip - code->start)) >> 63;

        barrier_var(before);
        first += (half + 1) * PLACE_BYTES & before;
        count = half + ((count - 2 * half - 1) & before);
        found = (found & before) | (place >> 32 & ~before);
    }
    return count ? 0 : found;
}
