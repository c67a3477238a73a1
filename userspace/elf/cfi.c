#include "elf/cfi.h"

#include <dwarf.h>

/* DWARF's numbers for x86-64. */
#define RBX 3
#define RBP 6
#define RSP 7
#define RETURN_ADDRESS 16
#define REGISTERS 17

#define WORD 8
#define OPERAND_MASK 0x3f
#define REMEMBERED_STATES 16

struct location {
    enum {
        UNCHANGED,
        BELOW_CFA,
        AT_FP,
        UNDEFINED,
        ELSEWHERE
    } how;
    int64_t offset;
};

struct frame_state {
    enum rule_kind kind; /* how the CFA is found */
    enum rule_base base;
    int64_t offset; /* in bytes */
    struct location registers[REGISTERS];
};

struct machine {
    const struct cie *cie;
    struct frame_state now, initial;
    struct frame_state remembered[REMEMBERED_STATES];
    int depth;
};

static int16_t saved_where(struct location location)
{
    if (location.how == UNCHANGED)
        return SAVED_UNCHANGED;
    const bool fits = location.how == BELOW_CFA && location.offset < 0 &&
                      location.offset % WORD == 0 && location.offset > SAVED_UNKNOWN;
    return (int16_t)(fits ? location.offset : SAVED_UNKNOWN);
}

static bool state_fits_a_rule(const struct frame_state *state)
{
    if (state->kind == RULE_UNSURE || saved_where(state->registers[RETURN_ADDRESS]) != -WORD)
        return false;
    if (state->offset != (int32_t)state->offset ||
        (state->kind != RULE_PLT && state->offset % WORD))
        return false;
    if (state->kind == RULE_REALIGNED)
        return state->offset <= 0 && state->registers[RBP].how == AT_FP;
    return state->offset >= 0;
}

static struct unwind_rule state_rule(const struct frame_state *state, const struct cie *cie)
{
    const struct location *registers = state->registers;

    if (cie->signal)
        return (struct unwind_rule){.kind = RULE_SIGNAL};
    if (registers[RETURN_ADDRESS].how == UNDEFINED)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    if (!state_fits_a_rule(state))
        return (struct unwind_rule){.kind = RULE_UNSURE};
    return (struct unwind_rule){.kind = state->kind,
                                .base = state->base,
                                .offset = (int32_t)state->offset,
                                .return_address = saved_where(registers[RETURN_ADDRESS]),
                                .fp = state->kind == RULE_REALIGNED ? SAVED_UNCHANGED
                                                                    : saved_where(registers[RBP]),
                                .bx = saved_where(registers[RBX])};
}

static void cfa_register_set(struct frame_state *state, uint64_t number)
{
    state->kind = number == RSP || number == RBP || number == RBX ? RULE_OFFSET : RULE_UNSURE;
    state->base = number == RBP ? BASE_FP : number == RBX ? BASE_BX : BASE_SP;
}

static struct cursor block_take(struct cursor *cursor)
{
    const uint64_t length = cursor_uleb128(cursor);
    const uint8_t *bytes = cursor_take(cursor, length);

    return bytes ? cursor_over(bytes, length) : (struct cursor){.failed = true};
}

static bool rest_is(struct cursor cursor, const uint8_t *bytes, size_t length)
{
    return !cursor.failed && (size_t)(cursor.end - cursor.at) == length &&
           !memcmp(cursor.at, bytes, length);
}

#define REST_IS(cursor, ...) \
    rest_is(cursor, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Expressions can say anything, but compilers and linkers write only a few. */
static void cfa_expression_read(struct frame_state *state, struct cursor expression)
{
    const uint64_t base = cursor_unsigned(&expression, 1);

    state->kind = RULE_UNSURE;
    state->offset = cursor_sleb128(&expression);
    state->base = base == DW_OP_breg0 + RBP ? BASE_FP : BASE_SP;
    if (base == DW_OP_breg0 + RBP && REST_IS(expression, DW_OP_deref))
        state->kind = RULE_REALIGNED;
    if (base != DW_OP_breg0 + RSP)
        return;
    if (REST_IS(expression, DW_OP_deref, DW_OP_plus_uconst, WORD))
        state->kind = RULE_STORED;
    for (uint8_t pushed = 0; pushed < 16 && state->kind == RULE_UNSURE && state->offset == WORD;
         pushed++) {
        if (REST_IS(expression, DW_OP_breg0 + RETURN_ADDRESS, 0, DW_OP_lit15, DW_OP_and,
                    DW_OP_lit0 + pushed, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus)) {
            state->kind = RULE_PLT;
            state->offset = pushed;
        }
    }
}

static int64_t scaled(const struct machine *machine, uint64_t factor)
{
    return (int64_t)(factor * (uint64_t)machine->cie->data_alignment);
}

/* An instruction that says where one register is. Its number has been read. */
static void register_step(struct machine *machine, uint8_t opcode, uint64_t number,
                          struct cursor *code)
{
    struct location location = {ELSEWHERE, 0};

    if (opcode == DW_CFA_offset || opcode == DW_CFA_offset_extended)
        location = (struct location){BELOW_CFA, scaled(machine, cursor_uleb128(code))};
    else if (opcode == DW_CFA_offset_extended_sf)
        location = (struct location){BELOW_CFA, scaled(machine, cursor_sleb128(code))};
    else if (opcode == DW_CFA_restore || opcode == DW_CFA_restore_extended)
        location = machine->initial.registers[number % REGISTERS];
    else if (opcode == DW_CFA_undefined || opcode == DW_CFA_same_value)
        location.how = opcode == DW_CFA_undefined ? UNDEFINED : UNCHANGED;
    else if (opcode == DW_CFA_expression)
        location.how = REST_IS(block_take(code), DW_OP_breg0 + RBP, 0) ? AT_FP : ELSEWHERE;
    else if (opcode == DW_CFA_val_expression)
        block_take(code);
    else
        cursor_uleb128(code);
    if (number < REGISTERS)
        machine->now.registers[number] = location;
}

/* Runs one instruction. Returns how far it moves on in the code, in the CIE's units. */
static uint64_t machine_step(struct machine *machine, struct cursor *code)
{
    const uint8_t byte = cursor_unsigned(code, 1);
    const uint8_t opcode = byte & ~OPERAND_MASK ? byte & ~OPERAND_MASK : byte;
    struct frame_state *now = &machine->now;

    switch (opcode) {
    case DW_CFA_advance_loc:
        return byte & OPERAND_MASK;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        return cursor_unsigned(code, 1U << (opcode - DW_CFA_advance_loc1));
    case DW_CFA_offset:
    case DW_CFA_restore:
        register_step(machine, opcode, byte & OPERAND_MASK, code);
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_register:
    case DW_CFA_expression:
    case DW_CFA_val_expression:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        register_step(machine, opcode, cursor_uleb128(code), code);
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        cfa_register_set(now, cursor_uleb128(code));
        if (opcode != DW_CFA_def_cfa_register)
            now->offset = opcode == DW_CFA_def_cfa ? (int64_t)cursor_uleb128(code)
                                                   : scaled(machine, cursor_sleb128(code));
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        now->offset = opcode == DW_CFA_def_cfa_offset ? (int64_t)cursor_uleb128(code)
                                                      : scaled(machine, cursor_sleb128(code));
        now->kind = now->kind == RULE_OFFSET ? RULE_OFFSET : RULE_UNSURE;
        break;
    case DW_CFA_def_cfa_expression:
        cfa_expression_read(now, block_take(code));
        break;
    case DW_CFA_remember_state:
        code->failed |= machine->depth == REMEMBERED_STATES;
        if (!code->failed)
            machine->remembered[machine->depth++] = *now;
        break;
    case DW_CFA_restore_state:
        code->failed |= !machine->depth;
        if (!code->failed)
            *now = machine->remembered[--machine->depth];
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb128(code);
        break;
    default:
        code->failed |= opcode != DW_CFA_nop;
    }
    return 0;
}

void cfi_run(struct builder *builder, const struct cie *cie, struct cursor instructions,
             uint64_t start, uint64_t length)
{
    struct cursor common = cie->instructions;
    struct machine machine;
    uint64_t at = 0;

    machine.cie = cie;
    machine.now = machine.initial = (struct frame_state){.kind = RULE_UNSURE};
    machine.depth = 0;
    while (cursor_has_more(&common))
        machine_step(&machine, &common);
    machine.initial = machine.now;
    instructions.failed |= common.failed;
    while (cursor_has_more(&instructions) && at < length) {
        const uint64_t advance = machine_step(&machine, &instructions) * cie->code_alignment;

        if (advance)
            builder_add_rule(builder, start + at, state_rule(&machine.now, cie));
        at += MIN(advance, length);
    }
    if (at < length)
        builder_add_rule(builder, start + at,
                         instructions.failed ? (struct unwind_rule){.kind = RULE_UNSURE}
                                             : state_rule(&machine.now, cie));
    builder_add_rule(builder, start + length, (struct unwind_rule){.kind = RULE_NONE});
}
