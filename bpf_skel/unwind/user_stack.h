/* Reads the user stack that is being walked, through a buffer. */
#pragma once

#include "unwind/walk_state.h"

#define WORD 8

/* The top of another task's stack, for the one program that walks those. */
struct stack_copy {
    __u64 bytes;
    char memory[16 << PAGE_SHIFT];
};

ARRAY(stack_copies, struct stack_copy, 1);

__u64 user_stack_refill(struct walk_state *walk, __u64 address);

/* UNKNOWN_VALUE if it cannot be read. */
static __always_inline __u64 user_stack_read(struct walk_state *walk, __u64 address)
{
    const __u64 offset = address - walk->buffered;
    /* Rotated, so that an address which is not a word's is far out of range. */
    const __u64 index = offset >> 3 | offset << 61;

    return index < walk->buffered_words ? walk->buffer[at_most(index, STACK_BUFFER_WORDS - 1)]
                                        : user_stack_refill(walk, address);
}

/* Most frames save it and few use it, so it is read only when it is needed. */
static __always_inline __u64 user_stack_frame_pointer(struct walk_state *walk)
{
    const struct saved *fp = &walk->registers.fp;

    return fp->at ? user_stack_read(walk, fp->at) : fp->value;
}
