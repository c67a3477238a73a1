/*
 * Finds what may be references in code. For x86-64 it looks for the bytes of instructions, and for
 * arm64 it pays no heed to branches. So one counts only if it hits what is being looked for.
 */
#pragma once

#include "elf/unwind/arch.h"

enum reference_kind {
    REFERENCE_CALL,
    REFERENCE_JUMP,
    REFERENCE_DATA,
    REFERENCE_STORE /* of a constant word */
};

struct reference {
    enum reference_kind kind;
    uint64_t from, to;
    int64_t value;
};

struct reference_search {
    const struct arch *arch;
    struct cursor code; /* what is left */
    uint64_t address;   /* of its first byte */
    uint64_t to, to_size;

    /* For arm64, which makes each address in several steps. */
    uint64_t known, values[REGISTERS];
    struct instruction instruction;
    uint32_t effect;
};

/* Gives the next one to that range. The caller sets the first five fields, and zeros the rest. */
bool reference_next(struct reference_search *search, struct reference *reference);
