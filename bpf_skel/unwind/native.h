/* Finds the caller of one user frame: by its file's unwind table, else by the frame pointer. */
#pragma once

#include "rules.h"
#include "scratch.h"

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)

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

__u64 unwind_read_afresh(struct scratch *scratch, __u64 address);

/* A word of the user stack; 0 if it cannot be read. */
static __always_inline __u64 unwind_read(struct scratch *scratch, __u64 address)
{
    const __u64 offset = address - scratch->glimpsed;
    /* Rotated, so that an address which is not a word's is far out of range. */
    const __u64 index = offset >> 3 | offset << 61;

    return index < scratch->glimpse_words ? scratch->glimpse[at_most(index, GLIMPSE_WORDS - 1)]
                                          : unwind_read_afresh(scratch, address);
}

/* Most frames save these registers and few use them, so they are read only when they are needed. */
static __always_inline __u64 register_value(struct scratch *scratch, const struct saved *saved)
{
    return saved->at ? unwind_read(scratch, saved->at) : saved->value;
}

static __always_inline void register_follow(struct saved *saved, __u64 cfa, __u64 where)
{
    if (where != SAVED_UNCHANGED)
        *saved = (struct saved){.at = where == SAVED_UNKNOWN ? 0 : cfa - where * sizeof(__u64)};
}

/* For RULE_SP and RULE_FP. */
static __always_inline __u64 unwind_usual_cfa(struct scratch *scratch, __u32 rule)
{
    struct registers *registers = &scratch->registers;

    return (RULE_KIND(rule) == RULE_SP ? registers->sp : register_value(scratch, &registers->fp)) +
           RULE_OFFSET(rule) * sizeof(__u64);
}

static __always_inline enum unwind unwind_to(struct scratch *scratch, __u32 rule, __u64 cfa)
{
    struct registers *registers = &scratch->registers;

    if (cfa <= registers->sp || cfa - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    register_follow(&registers->fp, cfa, RULE_SAVED_FP(rule));
    register_follow(&registers->bx, cfa, RULE_SAVED_BX(rule));
    /* The saved frame pointer lies just below, and the next frame may want it. */
    if (RULE_KIND(rule) == RULE_FP)
        registers->fp = (struct saved){.value = register_value(scratch, &registers->fp)};
    registers->ip = unwind_read(scratch, cfa - sizeof(cfa));
    registers->sp = cfa;
    registers->how = REACHED_BY_RULE;
    return UNWIND_CALLER;
}
