/* Where a frame's caller has its registers, in as much detail as DWARF; and the rule for that. */
#pragma once

#include "elf/unwind/arch.h"
#include "elf/unwind/table.h"

#define REGISTER_CFA REGISTERS

struct location {
    enum {
        LOCATION_UNCHANGED,
        LOCATION_UNDEFINED,
        LOCATION_UNKNOWN,
        LOCATION_VALUE, /* base + offset, or the expression's value if there is one */
        LOCATION_STORED /* the word at that address, plus the addend */
    } how;
    uint32_t base; /* a register or REGISTER_CFA */
    int64_t offset;
    int32_t addend;
    uint32_t expression_bytes;
    const uint8_t *expression;
};

struct frame_layout {
    struct location cfa, registers[REGISTERS];
    uint64_t changed; /* a bit for each that is not LOCATION_UNCHANGED */
};

static inline void frame_set(struct frame_layout *frame, unsigned number, struct location location)
{
    frame->registers[number] = location;
    frame->changed &= ~(UINT64_C(1) << number);
    frame->changed |= (uint64_t)(location.how != LOCATION_UNCHANGED) << number;
}

/* It has a program, which is added to the table, only if offsets will not do. */
struct unwind_rule frame_rule(const struct frame_layout *frame, const struct arch *arch,
                              struct rule_table *table);

/* That of a function's first instruction. */
struct unwind_rule frame_entry_rule(const struct arch *arch);
