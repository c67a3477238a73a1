/* What a walk of one user stack keeps from frame to frame. It is part of the scratch space. */
#pragma once

#include "rules.h"
#include "unwind/arch.h"
#include "unwind/mappings.h"
#include "unwind/moved_code.h"

#define RECENT_MAPPINGS 8
/* One read of the user stack costs about the same for this much as for one word. */
#define STACK_BUFFER_WORDS 64
#define RECENT_SAVES 64

enum unwind {
    UNWIND_CALLER,    /* the registers are now the caller's */
    UNWIND_OUTERMOST, /* there is no caller */
    UNWIND_UNSURE,    /* the walk cannot go on */
    UNWIND_PAUSED,    /* it can, once its new mappings have been noted */
};

union rule_words {
    struct unwind_rule rule;
    __u64 words[RULE_WORDS];
};

struct walk_state {
    __u64 task, mm;    /* whose stack it is */
    __u64 copied_from; /* if not 0, the stack is read from a copy of the memory there */
    enum unwind outcome;
    __u32 frames_before;        /* the kernel's */
    struct registers registers; /* of the frame that it has reached */
    union rule_words found;     /* that frame's rule */
    struct {
        __u64 ip, sp;
        __u32 how;
    } callee; /* the frame before it */

    /* The other registers are as they were at the last interruption, unless saved since. */
    __u64 interrupted_at; /* the leaf's address */
    __u64 signal_context; /* where a signal's frame has them; 0 for the task's own */
    __u64 saves_count;
    __u64 result; /* of the task's system call, if that has returned */
    __u32 is_new_thread;

    /* The latest mappings are kept for the next walk, if that is of the same generation. */
    __u64 generation; /* of the process's mappings and the window; 0 if that is not known */
    __u32 mappings_found;
    __u32 current;       /* the one that the last frame was in; at first, none of them */
    __u32 new_mappings;  /* a bit for each that this walk found */
    __u32 without_table; /* a bit for each whose file has no unwind table loaded */
    __u32 used_mappings; /* a bit for each that it entered */
    __u32 runs;
    struct mapping mappings[RECENT_MAPPINGS];

    __u64 buffered, buffered_words; /* the part of the stack that was read last */
    __u64 buffer[STACK_BUFFER_WORDS];

    struct save {
        __u64 return_address; /* where it is, which the rule's fields count from */
        __u64 saved;
    } saves[RECENT_SAVES];

    struct {
        __u32 next;       /* among the words of all chunks */
        __u32 depth, set; /* how many values there are, and a bit for each result */
        __u64 values[PROGRAM_VALUES], results[PROGRAM_VALUES];
    } program;
    struct {
        __u32 first, count, offset;
    } bisection;
    struct vma_search search;
    struct mapping candidate; /* for holding a runtime */
    struct moved_code moved;
};

static __always_inline struct mapping *walk_mapping(struct walk_state *walk)
{
    return &walk->mappings[at_most(walk->current, RECENT_MAPPINGS - 1)];
}
