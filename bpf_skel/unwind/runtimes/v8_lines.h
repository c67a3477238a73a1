/*
 * V8 knows a function's place in its script, but works out lines only when it is asked to. So they
 * are counted here, a stretch in each step, with a hint left at every so many characters.
 */
#pragma once

#include "unwind/runtimes/v8_objects.h"

#define LINE_STEPS 1024 /* for one stack: half a mebibyte of source */
#define CHARACTERS_PER_HINT (32 << 10)
#define HINTS_PER_STEP 16
#define BYTES_PER_STEP 496

enum javascript_stage {
    JAVASCRIPT_FRAME,
    JAVASCRIPT_SEEKING, /* the nearest hint before the function */
    JAVASCRIPT_COUNTING,
    JAVASCRIPT_COUNTED
};

static __always_inline void v8_seek_line(struct scratch *scratch)
{
    struct javascript_cursor *at = &scratch->language.at.javascript;

#pragma nounroll
    for (int i = 0; i < HINTS_PER_STEP; i++) {
        at->line = at->counted ? hint_get(scratch, HINT_LINE, at->source_key + at->counted) : 1;
        if (at->line) {
            scratch->language.at.next.stage =
                at->counted == at->position ? JAVASCRIPT_COUNTED : JAVASCRIPT_COUNTING;
            return;
        }
        at->counted = (at->counted - 1) & -CHARACTERS_PER_HINT;
    }
}

/* Of all the characters in each word at once. */
static __always_inline __u32 v8_count_newlines(const struct scratch *scratch, __u64 words,
                                               __u32 width)
{
    const __u64 ones = width == 1 ? 0x0101010101010101ULL : 0x0001000100010001ULL;
    const __u64 high = ones << (8 * width - 1), low = high - ones;
    __u64 sums = 0;

    barrier_var(words);
#pragma nounroll
    for (__u64 i = 0; i < OBJECT_WORDS && i < words; i++) {
        const __u64 other = scratch->language.object[i] ^ ones * '\n';

        sums += (~(((other & low) + low) | other) & high) >> (8 * width - 1);
    }
    sums = (sums & 0x00ff00ff00ff00ffULL) + (sums >> 8 & 0x00ff00ff00ff00ffULL);
    return sums * 0x0001000100010001ULL >> 48;
}

static __always_inline void v8_count_stretch(struct scratch *scratch)
{
    struct javascript_cursor *at = &scratch->language.at.javascript;
    const __u32 next_hint = (at->counted | (CHARACTERS_PER_HINT - 1)) + 1;
    const __u32 until = next_hint < at->position ? next_hint : at->position;
    const __u64 bytes = at_most((__u64)(until - at->counted) * at->width, BYTES_PER_STEP);

    scratch->language.object[bytes / 8] = 0;
    object_read(scratch, at->source + (__u64)at->counted * at->width, bytes);
    at->line += v8_count_newlines(scratch, bytes / 8 + 1, at->width);
    at->counted += at->width == 1 ? bytes : bytes / 2;
    if (at->counted == until)
        hint_put(scratch, HINT_LINE, at->source_key + until, at->line, 0);
    if (at->counted == at->position)
        scratch->language.at.next.stage = JAVASCRIPT_COUNTED;
}

/* One step. Once the stage is JAVASCRIPT_COUNTED, the line is known, or is 0. */
__noinline int v8_find_line(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_walk *walk = &scratch->language;

    if (walk->at.next.stage == JAVASCRIPT_SEEKING)
        v8_seek_line(scratch);
    else
        v8_count_stretch(scratch);
    if (walk->failed ||
        (walk->at.next.stage != JAVASCRIPT_COUNTED && ++walk->line_steps > LINE_STEPS)) {
        walk->failed = false;
        walk->at.javascript.line = 0;
        walk->at.next.stage = JAVASCRIPT_COUNTED;
    }
    return 0;
}
