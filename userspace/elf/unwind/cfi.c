#include "elf/unwind/cfi.h"

#include <dwarf.h>

#define OPERAND_MASK 0x3f
#define REMEMBERED_STATES 16
#define NO_BASE UINT32_MAX

struct machine {
    const struct cie *cie;
    struct frame_layout now, remembered[REMEMBERED_STATES];
    int depth;
};

static uint32_t base_read(struct cursor *code)
{
    const uint64_t number = cursor_uleb128(code);

    return number < REGISTERS ? number : NO_BASE;
}

static struct location expression_read(struct cursor *code, int how, uint32_t base)
{
    const uint64_t length = cursor_uleb128(code);
    const uint8_t *bytes = cursor_take(code, length);

    return (struct location){
        .how = how, .base = base, .expression = bytes, .expression_bytes = length};
}

static int64_t scaled(const struct machine *machine, uint64_t factor)
{
    return (int64_t)(factor * (uint64_t)machine->cie->data_alignment);
}

static struct location location_read(const struct machine *machine, uint8_t opcode, uint64_t number,
                                     struct cursor *code)
{
    struct location location = {.how = LOCATION_STORED, .base = REGISTER_CFA};

    switch (opcode) {
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        return machine->cie->initial.registers[number % REGISTERS];
    case DW_CFA_undefined:
        return (struct location){.how = LOCATION_UNDEFINED};
    case DW_CFA_same_value:
        return (struct location){.how = LOCATION_UNCHANGED};
    case DW_CFA_register:
        return (struct location){.how = LOCATION_VALUE, .base = base_read(code)};
    case DW_CFA_expression:
        return expression_read(code, LOCATION_STORED, REGISTER_CFA);
    case DW_CFA_val_expression:
        return expression_read(code, LOCATION_VALUE, REGISTER_CFA);
    }
    if (opcode == DW_CFA_val_offset || opcode == DW_CFA_val_offset_sf)
        location.how = LOCATION_VALUE;
    location.offset =
        scaled(machine, opcode == DW_CFA_offset_extended_sf || opcode == DW_CFA_val_offset_sf
                            ? (uint64_t)cursor_sleb128(code)
                            : cursor_uleb128(code));
    return location;
}

/* An instruction that says where one register is. Its number has been read. */
static void register_step(struct machine *machine, uint8_t opcode, uint64_t number,
                          struct cursor *code)
{
    const struct location location = location_read(machine, opcode, number, code);

    if (number < REGISTERS)
        frame_set(&machine->now, number, location);
}

/* Runs one instruction. Returns how far it moves on in the code, in the CIE's units. */
static uint64_t machine_step(struct machine *machine, struct cursor *code)
{
    const uint8_t byte = cursor_unsigned(code, 1);
    const uint8_t opcode = byte & ~OPERAND_MASK ? byte & ~OPERAND_MASK : byte;
    struct location *cfa = &machine->now.cfa;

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
        *cfa = (struct location){
            .how = LOCATION_VALUE, .base = base_read(code), .offset = cfa->offset};
        if (opcode != DW_CFA_def_cfa_register)
            cfa->offset = opcode == DW_CFA_def_cfa ? (int64_t)cursor_uleb128(code)
                                                   : scaled(machine, cursor_sleb128(code));
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = opcode == DW_CFA_def_cfa_offset ? (int64_t)cursor_uleb128(code)
                                                      : scaled(machine, cursor_sleb128(code));
        break;
    case DW_CFA_def_cfa_expression: {
        /* OpenSSL goes back to a register afterwards, and counts on the offset from before. */
        const int64_t offset = cfa->offset;

        *cfa = expression_read(code, LOCATION_VALUE, NO_BASE);
        cfa->offset = offset;
        break;
    }
    case DW_CFA_remember_state:
        code->failed |= machine->depth == REMEMBERED_STATES;
        if (!code->failed)
            machine->remembered[machine->depth++] = machine->now;
        break;
    case DW_CFA_restore_state:
        code->failed |= !machine->depth;
        if (!code->failed)
            machine->now = machine->remembered[--machine->depth];
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb128(code);
        break;
    default: /* a return address loses its signature whether it has one or not */
        code->failed |= opcode != DW_CFA_nop && opcode != DW_CFA_AARCH64_negate_ra_state;
    }
    return 0;
}

bool cfi_begin(struct cie *cie, struct cursor instructions)
{
    struct machine machine;

    machine.cie = cie;
    machine.now = cie->initial = (struct frame_layout){.cfa.how = LOCATION_UNKNOWN};
    machine.depth = 0;
    while (cursor_has_more(&instructions))
        machine_step(&machine, &instructions);
    cie->initial = machine.now;
    return !instructions.failed && cie->return_column < REGISTERS;
}

static struct unwind_rule machine_rule(const struct machine *machine, struct rule_table *table)
{
    const struct cie *cie = machine->cie;

    if (cie->signal)
        return (struct unwind_rule){.kind = RULE_SIGNAL};
    if (cie->return_column == cie->arch->link)
        return frame_rule(&machine->now, cie->arch, table);
    struct frame_layout moved = machine->now;
    struct location *link = &moved.registers[cie->arch->link];

    *link = moved.registers[cie->return_column];
    if (link->how == LOCATION_UNCHANGED)
        *link = (struct location){.how = LOCATION_VALUE, .base = cie->return_column};
    return frame_rule(&moved, cie->arch, table);
}

void cfi_run(struct rule_table *table, const struct cie *cie, struct cursor instructions,
             uint64_t start, uint64_t length)
{
    const struct unwind_rule unsure = {.kind = RULE_UNSURE};
    struct machine machine;
    uint64_t at = 0;

    machine.cie = cie;
    machine.now = cie->initial;
    machine.depth = 0;
    while (cursor_has_more(&instructions) && at < length) {
        const uint64_t advance = machine_step(&machine, &instructions) * cie->code_alignment;

        if (advance)
            rule_table_add(table, start + at, machine_rule(&machine, table));
        at += MIN(advance, length);
    }
    if (at < length)
        rule_table_add(table, start + at,
                       instructions.failed ? unsure : machine_rule(&machine, table));
    rule_table_add(table, start + length, unsure);
}
