/* Builds an event's stack in its scratch, leaf first, as include/stack.h describes it. */
#pragma once

#include "scratch.h"

/* The kernel's default perf_event_max_stack; bpf_get_stack gives no more than that. */
#define KERNEL_FRAMES 127

/* The key's stack ID is the hash of the words so far. */
static __always_inline void frames_add_word(struct scratch *scratch, __u64 word)
{
    scratch->stack[at_most(scratch->length++, STACK_WORDS - 1)] = word;
    scratch->key.stack = keyed_mix(scratch->key.stack + CAPTURE_KEY.seed, word) | 1;
}

static __always_inline void frames_add(struct scratch *scratch, enum frame_type type, __u64 value)
{
    __u64 word = frame_word(type, value);

    if (!scratch->frames++) {
        scratch->key.leaf = word;
        word = frame_word(type, 0);
    }
    frames_add_word(scratch, word);
}

/* The word of the last frame, if that is not the leaf. */
static __always_inline __u64 frames_last(const struct scratch *scratch)
{
    return scratch->stack[at_most(scratch->length - 1, STACK_WORDS - 1)];
}

static __always_inline void frames_replace_last(struct scratch *scratch, __u64 word)
{
    scratch->length--;
    frames_add_word(scratch, word);
}

/* A frame may need a word for its source too. */
static __always_inline bool frames_are_full(const struct scratch *scratch)
{
    return scratch->frames >= STACK_FRAMES || scratch->length + 2 > STACK_WORDS;
}

/* Says which file or process the next frames are in. */
static __always_inline void frames_set_source(struct scratch *scratch, __u64 id)
{
    if (scratch->source != id)
        frames_add_word(scratch, frame_word(FRAME_SOURCE, id));
    scratch->source = id;
}

/* Where a helper should put the kernel's addresses. At most a guest's frame comes before them. */
static __always_inline __u64 *frames_kernel_room(struct scratch *scratch)
{
    return &scratch->stack[1];
}

/* Makes frames of them. `bytes` is what the helper returned. */
int frames_take_kernel(struct scratch *scratch, long bytes);

static __always_inline void frames_add_kernel(struct scratch *scratch, void *context)
{
    frames_take_kernel(scratch,
                       bpf_get_stack(context, frames_kernel_room(scratch), KERNEL_FRAMES * 8, 0));
}
