/* What a walk of one user stack keeps from frame to frame. It is part of the scratch space. */
#pragma once

#include "rules.h"
#include "unwind/arch.h"
#include "unwind/mappings.h"

#define RECENT_MAPPINGS 8
/* One read of the user stack costs about the same for this much as for one word. */
#define STACK_BUFFER_WORDS 64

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

    /* The latest mappings are kept for the next walk, if that is of the same generation. */
    __u64 generation; /* of the process's mappings and the window; 0 if that is not known */
    __u32 mappings_found;
    __u32 current;       /* the one that the last frame was in; at first, none of them */
    __u32 new_mappings;  /* a bit for each that this walk found */
    __u32 without_table; /* a bit for each whose file has no unwind table loaded */
    struct mapping mappings[RECENT_MAPPINGS];

    __u64 buffered, buffered_words; /* the part of the stack that was read last */
    __u64 buffer[STACK_BUFFER_WORDS];

    struct {
        __u32 first, count, offset;
    } bisection;
    struct vma_search search;
    struct mapping candidate; /* for holding a runtime */
};
