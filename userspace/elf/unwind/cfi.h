/* Runs the call frame instructions of one function, and turns each state into an unwind rule. */
#pragma once

#include "elf/unwind/frame.h"

/* What a common information entry says about the functions that refer to it. */
struct cie {
    const struct arch *arch;
    uint8_t pointer_encoding;
    bool augmented, signal;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    struct frame_layout initial;
};

/* Runs its own instructions, for the initial state. Returns false if they make no sense. */
bool cfi_begin(struct cie *cie, struct cursor instructions);

void cfi_run(struct rule_table *table, const struct cie *cie, struct cursor instructions,
             uint64_t start, uint64_t length);
