/*
 * Follows instructions from a function's start, to know where its frame and its caller's registers
 * are at each. It never guesses: what an instruction may have changed becomes unknown.
 */
#pragma once

#include "elf/unwind/frame.h"

#define MOST_SLOTS 16

struct value {
    enum {
        VALUE_UNKNOWN,
        VALUE_FRAME, /* the CFA plus the offset */
        VALUE_MOVED, /* the same from where the stack pointer went when it was last lost track of */
        VALUE_CALLERS /* what the caller had in the register whose number is the offset */
    } kind;
    int32_t offset;
};

struct tracker {
    const struct arch *arch;
    struct value registers[REGISTERS];
    struct slot {
        struct value address, content;
    } slots[MOST_SLOTS];
    uint32_t slot_count;
    bool cleared_fp;  /* without saving it, which is how the ABI marks the outermost frame */
    bool began_again; /* it has made a second frame, so it has run into another function */
};

struct tracker tracker_at_entry(const struct arch *arch);

/* Returns false if the frame's layout is sure to be as it was. */
bool tracker_step(struct tracker *tracker, const struct instruction *instruction);

/* Without `by_register`, only the stack pointer may lead to the CFA. */
struct unwind_rule tracker_rule(const struct tracker *tracker, struct rule_table *table,
                                bool by_register);

static inline struct value tracker_sp(const struct tracker *tracker)
{
    return tracker->registers[tracker->arch->sp];
}

/* After a return's step: whether it has gone to the caller, with the stack as that left it. */
bool tracker_has_returned(const struct tracker *tracker, const struct instruction *instruction);

/* Whether a register of the caller's is on the stack, besides the return address. */
bool tracker_has_saved(const struct tracker *tracker);
