/*
 * Unwind tables. A file's table is its rows, which are many and narrow, followed by the rules that
 * they refer to, which are few and wide. A rule finds the caller's frame by way of the CFA: the
 * stack pointer just before the call.
 */
#pragma once

#include <linux/types.h>

enum rule_kind {
    RULE_NONE,      /* the file does not say, so try the frame pointer */
    RULE_OFFSET,    /* CFA = base + offset */
    RULE_STORED,    /* CFA = *(base + offset) + 8, as in hand-written assembly */
    RULE_REALIGNED, /* CFA = *(base + offset), and the caller's frame pointer is at base */
    RULE_PLT,       /* CFA = base + 8, and 8 more from byte `offset` of each 16-byte stub on */
    RULE_SIGNAL,    /* the interrupted registers are in the ucontext at the stack pointer */
    RULE_OUTERMOST,
    RULE_UNSURE,   /* the file says something that no rule can hold */
    RULE_GENERATED /* a runtime generated it when it was built, as V8 does its builtins */
};

/* The registers that a walk follows. On x86-64 they are rsp, rbp and rbx. */
enum rule_base {
    BASE_SP,
    BASE_FP,
    BASE_BX
};

/* Where a register of the caller is, unless it is at an offset from the CFA. */
#define SAVED_UNCHANGED 0
#define SAVED_UNKNOWN (-0x8000)

/* What a rule says of its code, besides how to leave it; see runtimes.h. */
#define MARK_RUNTIME 1 /* it is a language runtime's */
#define MARK_LOOP 2    /* it is the function in which that runs the language's frames */

/* Offsets are in bytes. */
struct unwind_rule {
    __s32 offset;
    __u8 kind, base : 4, marks : 4;
    __s16 return_address;
    __s16 fp, bx;
    __u32 padding;
};
_Static_assert(sizeof(struct unwind_rule) == 16, "unwind_rule has padding");

/* A rule holds from its row's offset in the file up to the next row's. */
struct unwind_row {
    __u32 offset;
    __u32 rule; /* an index among the file's rules */
};
_Static_assert(sizeof(struct unwind_row) == 8, "unwind_row has padding");

/* All files' tables share one run of words. Memory for it is taken a chunk at a time. */
#define CHUNK_WORDS (1 << 17)
#define CHUNKS 1024
#define RULE_WORDS (sizeof(struct unwind_rule) / sizeof(__u64))

struct unwind_chunk {
    union unwind_word {
        struct unwind_row row;
        __u64 bits;
    } words[CHUNK_WORDS];
};
