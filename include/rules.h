/*
 * Unwind tables. A file's table is its rows, which are many and narrow, followed by the rules that
 * they refer to, which are few and wide. A rule finds the caller's frame by way of the CFA: the
 * stack pointer just before the call. The few frames that take more than an offset have a program.
 */
#pragma once

#include <linux/types.h>

enum rule_kind {
    RULE_UNSURE,  /* no way to the caller is known */
    RULE_POINTER, /* the frame pointer is the best there is; no table says so */
    RULE_OFFSET,  /* CFA = base + offset */
    RULE_PROGRAM, /* `offset` is the index of the rule in whose place its operations start */
    RULE_SIGNAL,  /* the interrupted registers are in the kernel's frame at the stack pointer */
    RULE_OUTERMOST,
    RULE_GENERATED, /* a runtime generated it when it was built, as V8 does its builtins */
    RULE_PADDING,   /* it is between two functions, so no call returns to the second */
    RULE_NOT_ELF    /* whatever runs from this file, its process generated or loaded */
};

enum rule_base {
    BASE_SP,
    BASE_FP
};

/* What a rule says of its code, besides how to leave it; see runtimes.h. */
#define MARK_RUNTIME 1 /* it is a language runtime's */
#define MARK_LOOP 2    /* it is the function in which that runs the language's frames */
#define MARK_DERIVED 4 /* the file did not give the rule, which is from its instructions */

#define LARGEST_RULE_OFFSET ((1 << 23) - 1)

/* Where a register of the caller is, unless it is on the stack. */
#define SAVED_UNCHANGED 0
#define SAVED_UNKNOWN (-0x8000)

/*
 * Five more registers are followed, in case an outer frame's rule needs one. Each has a field in
 * `saved`: a signed count of words from the return address. A sixth is set if any other is saved.
 */
#define FOLLOWED_REGISTERS 5
#define FOLLOWED_BITS 6
#define FOLLOWED_UNKNOWN (1 << (FOLLOWED_BITS - 1))
#define FOLLOWED_ALL_UNKNOWN 0x60820820

struct unwind_rule {
    __s32 offset : 24; /* in bytes */
    __u32 base : 1, marks : 3, kind : 4;
    /* In words from the CFA. A return address that is unchanged is in the link register. */
    __s16 return_address, fp;
    __u32 saved;
    __u32 padding;
};
_Static_assert(sizeof(struct unwind_rule) == 16, "unwind_rule has padding");

/* Registers go by DWARF's numbers. */
#define X86_FP 6
#define X86_SP 7
#define X86_IP 16
#define X86_FOLLOWED      \
    {                     \
        3, 12, 13, 14, 15 \
    }
#define ARM64_FP 29
#define ARM64_LINK 30
#define ARM64_SP 31
#define ARM64_IP 32
#define ARM64_FOLLOWED     \
    {                      \
        19, 20, 21, 22, 28 \
    }

/* A program works on a stack of values, as a DWARF expression does. */
enum opcode {
    OP_END,
    OP_CONSTANT, /* these four push the operand, added to nothing, */
    OP_REGISTER, /* to the register of that `number`, */
    OP_RESULT,   /* to the result of that `number`, */
    OP_PICK,     /* or to the value that is `number` below the top */
    OP_LOAD,     /* replaces the top by the word at that address plus the operand */
    OP_SET,      /* pops the result of that `number` */
    OP_OUTERMOST_IF_ZERO,
    OP_PLUS, /* the rest replace the two values on top */
    OP_MINUS,
    OP_TIMES,
    OP_AND,
    OP_SHIFT_LEFT,
    OP_AT_LEAST
};

/* A program sets the first. Each of the others takes the place of what its rule says. */
enum result {
    RESULT_CFA,
    RESULT_IP,
    RESULT_SP,
    RESULT_FP,
    RESULT_LINK,
    RESULTS
};

#define LONGEST_PROGRAM 32
#define PROGRAM_VALUES 8

struct unwind_operation {
    __u16 opcode, number;
    __s32 operand;
};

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
        struct unwind_operation operation;
        __u64 bits;
    } words[CHUNK_WORDS];
};
