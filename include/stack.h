/*
 * How a stack is written down: a run of 64-bit words, leaf first.
 *
 * A word is a context marker (perf's PERF_CONTEXT_* values), a file ID or a frame. In the kernel
 * context a frame is an address. In the user context it is an offset into the file that was
 * named last. A caller's offset points into its call instruction, not after it.
 *
 * The leaf's own word is stored as zero and kept in the row, so that all samples of one call
 * chain share one stack.
 */
#pragma once

#include <linux/perf_event.h>
#include <linux/types.h>

#define STACK_FRAMES 256
/* At worst every frame changes file; the rest is for markers. */
#define STACK_WORDS (2 * STACK_FRAMES + 8)

#define FILE_TAG (1ULL << 62)
#define FILE_UNKNOWN (FILE_TAG | 0) /* memory that is in no file; the offset is always 0 */
#define FILE_VDSO (FILE_TAG | 1)
/* With this bit, an ID stands for one process's generated code, and offsets are addresses. */
#define FILE_JIT (1ULL << 61)

static inline int word_is_marker(__u64 word)
{
    return word >= (__u64)PERF_CONTEXT_MAX;
}

/* Only meaningful in the user context. */
static inline int word_is_file(__u64 word)
{
    return word >> 62 == 1;
}

static inline __u64 file_id_from_hash(__u64 hash)
{
    return FILE_TAG | hash >> 3;
}

static inline int file_is_jit(__u64 file)
{
    return (file & FILE_JIT) != 0;
}
