/*
 * Derives rules from instructions, for code that has no unwind data: hand-written assembly, musl,
 * and whatever was built without. It also finds where the functions there start and end.
 */
#pragma once

#include "elf/builder.h"
#include "elf/unwind/explore.h"

/* A longer stretch is left without rules, as it takes six times its size in memory. */
#define LONGEST_GAP (64 << 20)

struct code_range {
    struct cursor bytes;
    uint64_t address;
};

/* Once all else has been added. The arrays are of struct code_range and struct stack_switch. */
void derive_rules(struct builder *builder, const struct arch *arch, const GArray *ranges,
                  const GArray *switches);
