/*
 * How a stack is written down: 64-bit words, leaf first, each a type above a value.
 *
 * The leaf's value is stored as zero and its word is kept in the row, so that all samples of one
 * call chain share one stack. A user caller's value points into its call instruction; a kernel
 * caller's is its return address.
 */
#pragma once

#include "hash.h"

#define STACK_FRAMES 1024
/* With room for the sources. A stack that changes files more often than this ends sooner. */
#define STACK_WORDS (STACK_FRAMES + 256)

/* Deep stacks differ mostly near the leaf, so their outer words are shared, this many at a time. */
#define STACK_PIECE_WORDS 32
#define STACK_PIECES (STACK_WORDS / STACK_PIECE_WORDS + 1)

enum frame_type {
    FRAME_UNKNOWN,    /* user code that nobody can name; the value is 0 */
    FRAME_FILE,       /* an offset in the source, which is a file */
    FRAME_VDSO,       /* an offset in the vDSO */
    FRAME_GENERATED,  /* an address in the source, which is a process */
    FRAME_LANGUAGE,   /* the ID of a language's function; see runtimes.h */
    FRAME_COMPILED,   /* a runtime's JIT code, whose function is the next FRAME_LANGUAGE; value 0 */
    FRAME_GUEST,      /* perf's PERF_CONTEXT_* marker for the guest's mode, negated */
    FRAME_SOURCE,     /* no frame, but the ID of the file or process that the next ones are in */
    FRAME_CALLERS,    /* no frame, but the ID of the blob in which the stack goes on; always last */
    FRAME_KERNEL = 15 /* the whole word is the address, as the kernel's have these bits set */
};

#define FRAME_VALUE_BITS 60
#define FRAME_VALUE_MASK ((1ULL << FRAME_VALUE_BITS) - 1)

static inline __u64 frame_word(enum frame_type type, __u64 value)
{
    return (__u64)type << FRAME_VALUE_BITS | (value & FRAME_VALUE_MASK);
}

static inline enum frame_type frame_word_type(__u64 word)
{
    return (enum frame_type)(word >> FRAME_VALUE_BITS);
}

static inline __u64 frame_word_value(__u64 word)
{
    return word & FRAME_VALUE_MASK;
}

static inline int frame_type_has_source(enum frame_type type)
{
    return type == FRAME_FILE || type == FRAME_GENERATED;
}

/* The ID of a file or process fits in a value, and is never 0. */
static inline __u64 source_id(__u64 hash)
{
    return frame_word_value(hash) | 1;
}

/* A file's path has this ID if it was only being mapped, and may never be sampled. */
static inline __u64 source_id_ahead(__u64 id)
{
    return id & ~1ULL;
}

/* The vDSO has no inode, but it has an index and an unwind table as a file does. */
static inline __u64 vdso_id(__u64 boot)
{
    return source_id(hash_mix(boot, FRAME_VDSO));
}
