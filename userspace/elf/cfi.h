/* Runs the call frame instructions of one function, and turns each state into an unwind rule. */
#pragma once

#include "elf/builder.h"
#include "elf/cursor.h"

/* What a common information entry says about the functions that refer to it. */
struct cie {
    uint8_t pointer_encoding;
    bool augmented, signal;
    uint64_t code_alignment;
    int64_t data_alignment;
    struct cursor instructions;
};

void cfi_run(struct builder *builder, const struct cie *cie, struct cursor instructions,
             uint64_t start, uint64_t length);
