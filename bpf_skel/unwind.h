/* Finds the caller of one user frame: by its file's unwind table, else by the frame pointer. */
#pragma once

#include "scratch.h"

enum unwind {
    UNWIND_CALLER,    /* the registers are now the caller's */
    UNWIND_OUTERMOST, /* there is no caller */
    UNWIND_UNSURE,    /* the walk cannot go on */
};

/* The top of another task's stack, for the one program that walks those. */
struct stack_copy {
    __u64 bytes;
    char memory[16 << PAGE_SHIFT];
};

struct stack_copies_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct stack_copy);
};
__weak struct stack_copies_map stack_copies SEC(".maps");

/* Moves the scratch's registers on from the frame at an offset in a file. */
enum unwind unwind_step(struct scratch *scratch, __u64 file, __u64 offset);
