/*
 * Unwind tables: for each stretch of a file's code, one rule that finds the caller's frame. The
 * CFA is the stack pointer just before the call, so the return address lies right below it.
 */
#pragma once

#include <linux/types.h>

enum rule_kind {
    RULE_NONE,      /* the file does not say, so try the frame pointer */
    RULE_SP,        /* CFA = sp + offset */
    RULE_FP,        /* CFA = rbp + offset */
    RULE_BX,        /* CFA = rbx + offset, as in the dynamic linker's resolver */
    RULE_REALIGNED, /* CFA = *(rbp - offset), and the caller's rbp is at rbp */
    RULE_SP_STORED, /* CFA = *(sp + offset) + 8, as in hand-written assembly */
    RULE_PLT,       /* CFA = sp + 8, and 8 more from byte `offset` of each 16-byte stub on */
    RULE_SIGNAL,    /* the interrupted registers are in the ucontext at sp */
    RULE_OUTERMOST,
    RULE_UNSURE /* the file says something that no rule can hold */
};

/* Where the caller's rbp or rbx is: in the register still, or this many words below the CFA. */
#define SAVED_UNCHANGED 0
#define SAVED_UNKNOWN 31

#define RULE_OFFSET_LIMIT (1 << 18) /* in words, but for RULE_PLT */

#define RULE(kind, fp, bx, offset) ((__u32)(kind) | (fp) << 4 | (bx) << 9 | (__u32)(offset) << 14)
#define RULE_KIND(rule) ((rule)&0xf)
#define RULE_SAVED_FP(rule) ((rule) >> 4 & 0x1f)
#define RULE_SAVED_BX(rule) ((rule) >> 9 & 0x1f)
#define RULE_OFFSET(rule) ((rule) >> 14)

/* A rule holds from its offset in the file up to the next row's. */
struct unwind_row {
    __u32 offset, rule;
};
_Static_assert(sizeof(struct unwind_row) == 8, "unwind_row has padding");

/* All files' rows share one numbering. Memory for it is taken a chunk at a time. */
#define CHUNK_ROWS (1 << 17)
#define CHUNKS 1024

struct unwind_chunk {
    struct unwind_row rows[CHUNK_ROWS];
};

/* A file that user space has heard of. The programs write only a witness into these. */
struct known_file {
    __u64 id;
    __u64 table; /* its first row above how many there are; 0 while it is not loaded */
    __s64 used;  /* when a window last had it, by the monotonic clock */
};
_Static_assert(sizeof(struct known_file) == 24, "known_file has padding");

#define KNOWN_FILES 16384
#define TABLE_EMPTY (1ULL << 32) /* the file has no rules; or the process has no JIT map */
/* Its process ended before the file could be opened. The next one to run it adds its PID. */
#define TABLE_WITNESS (1ULL << 62)
