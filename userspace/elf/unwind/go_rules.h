/* Unwinds Go by its own table of frame sizes, and crosses between its stacks. */
#pragma once

#include "elf/unwind/explore.h"

struct go_function {
    struct symbol range;
    const char *name;
    uint8_t flags;
    struct cursor sizes; /* its table of how far the stack pointer has moved */
    struct cursor code;
};

/*
 * Takes an array of struct go_function. It leaves out those that set the stack pointer, for their
 * rules to be derived, and adds to `switches` what cannot be.
 */
void go_rules_add(struct rule_table *table, const struct arch *arch, const GArray *functions,
                  GArray *switches);
