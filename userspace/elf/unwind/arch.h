/*
 * What it takes to unwind one processor's code: its registers, by DWARF's numbers, and what each
 * instruction does to them and to the stack. Either one's files can be read on any machine.
 */
#pragma once

#include "elf/cursor.h"
#include "rules.h"

#define WORD 8
#define REGISTERS 33
#define MOST_EFFECTS 3

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* it does nothing, or traps where nothing should run */
    FLOW_CALL,
    FLOW_BRANCH,
    FLOW_JUMP, /* from this one on, the next instruction does not follow */
    FLOW_RETURN,
    FLOW_STOP,
    FLOW_INVALID
};

/* Only whole words are followed. */
struct effect {
    enum {
        EFFECT_ADD,     /* value = base + offset */
        EFFECT_LOAD,    /* value = *(base + offset) */
        EFFECT_STORE,   /* *(base + offset) = value */
        EFFECT_CONSTANT /* value = offset; not all are told */
    } kind;
    uint8_t value, base;
    int32_t offset;
};

struct instruction {
    uint32_t length;
    enum flow flow;
    uint64_t target;  /* where it goes, or else an address that it takes; 0 if it does not say */
    uint8_t through;  /* the register that a return goes by, after the effects */
    uint64_t written; /* a bit for each other register that it may change */
    uint32_t count;
    struct effect effects[MOST_EFFECTS];
};

struct arch {
    uint16_t machine; /* ELF's */
    uint8_t sp, fp, ip;
    uint8_t link;         /* DWARF's column for the return address */
    uint8_t pushed_bytes; /* by a call */
    uint8_t followed[FOLLOWED_REGISTERS];
    uint64_t kept; /* a bit for each register that a function keeps for its caller */
    uint32_t relative_relocation, slot_relocations[2];
    struct cursor signal_returns[2]; /* the code that returns from a handler */
    struct instruction (*decode)(struct cursor code, uint64_t address);
};

extern const struct arch arch_x86, arch_arm64;

/* NULL for any other. */
static inline const struct arch *arch_of(uint16_t machine)
{
    return machine == arch_x86.machine     ? &arch_x86
           : machine == arch_arm64.machine ? &arch_arm64
                                           : NULL;
}

static inline void instruction_add(struct instruction *instruction, int kind, unsigned value,
                                   unsigned base, int64_t offset)
{
    instruction->effects[instruction->count++] =
        (struct effect){kind, value, base, (int32_t)offset};
}

#define CODE_BYTES(text)                                                           \
    {                                                                              \
        (const uint8_t *)(text), (const uint8_t *)(text) + sizeof(text) - 1, false \
    }
