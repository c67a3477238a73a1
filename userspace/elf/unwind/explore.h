/*
 * Finds the rules of one function in code that has none, by following each of its paths. They are
 * kept only if no two paths disagree. Unless it is known to start there, something must also prove
 * that it does: a return with the stack as it began, a path into known code, or an aligned call.
 */
#pragma once

#include "elf/unwind/tracker.h"

/* What a first pass has seen of each byte. */
enum {
    BYTE_ENTRY = 1, /* a function starts here */
    BYTE_PADDING = 2,
    BYTE_FALLEN_INTO = 4,
    BYTE_JUMPED_TO = 8, /* from before, without a condition, as by a tail call */
    BYTE_BRANCHED_TO = 16,
    BYTE_LOOPED_TO = 32,
    BYTE_TAKEN = 64 /* its address is */
};

/* A function's own rule for the calls that it makes once it has gone to another stack. */
struct stack_switch {
    struct symbol function;
    struct unwind_rule rule;
};

struct path {
    uint32_t offset;
    bool has_called; /* with the stack aligned as the ABI says */
    struct tracker tracker;
};

/* One stretch of such code. */
struct gap {
    const struct arch *arch;
    struct rule_table *table;
    const GArray *switches;
    const uint8_t *code;
    uint64_t address;
    uint32_t size;
    uint8_t *flags;
    uint32_t *rule_at; /* for each byte, an index in `rules`; 0 where no path has led */
    GArray *rules;     /* those at 0 and 1 are unsure */
    GArray *owners;    /* for each rule, a number for the function that led to it; 0 for a case */
    GTree *loose_ends; /* of struct path, by offset: jumps through registers, to who knows where */
    int64_t steps_left;
};

static inline struct instruction gap_decode(const struct gap *gap, uint32_t offset)
{
    return gap->arch->decode(cursor_over(gap->code + offset, gap->size - offset),
                             gap->address + offset);
}

static inline struct unwind_rule gap_rule_at(const struct gap *gap, uint32_t offset)
{
    return g_array_index(gap->rules, struct unwind_rule, gap->rule_at[offset]);
}

enum start_kind {
    START_KNOWN,    /* of a function. If its code disagrees, that is kept as unsure. */
    START_FUNCTION, /* perhaps */
    START_CASE      /* of a jump table, perhaps, with the state of its jump */
};

/* Returns whether the rules were kept. */
bool explore(struct gap *gap, const struct path *start, enum start_kind kind);
