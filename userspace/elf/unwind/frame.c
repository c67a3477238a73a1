#include "elf/unwind/frame.h"

#include <dwarf.h>

static const uint8_t binary_opcodes[] = {
    [DW_OP_plus] = OP_PLUS, [DW_OP_minus] = OP_MINUS,    [DW_OP_mul] = OP_TIMES,
    [DW_OP_and] = OP_AND,   [DW_OP_shl] = OP_SHIFT_LEFT, [DW_OP_ge] = OP_AT_LEAST};

static int64_t constant_read(uint8_t opcode, struct cursor *code)
{
    if (opcode >= DW_OP_lit0)
        return opcode - DW_OP_lit0;
    if (opcode >= DW_OP_constu)
        return opcode == DW_OP_constu ? (int64_t)cursor_uleb128(code) : cursor_sleb128(code);
    const size_t size = 1U << (opcode - DW_OP_const1u) / 2;

    return (opcode - DW_OP_const1u) % 2 ? cursor_signed(code, size)
                                        : (int64_t)cursor_unsigned(code, size);
}

/* Returns how many values it adds to the stack. It fails the cursor on one that has no operation.
 */
static int operation_translate(struct program *program, struct cursor *code,
                               const struct arch *arch)
{
    const uint8_t opcode = cursor_unsigned(code, 1);

    if ((opcode >= DW_OP_const1u && opcode <= DW_OP_consts) ||
        (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)) {
        program_add(program, OP_CONSTANT, 0, constant_read(opcode, code));
        return 1;
    }
    if ((opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) || opcode == DW_OP_bregx) {
        const uint64_t number =
            opcode == DW_OP_bregx ? cursor_uleb128(code) : opcode - (uint64_t)DW_OP_breg0;

        code->failed |= number > arch->ip;
        program_add(program, OP_REGISTER, number, cursor_sleb128(code));
        return 1;
    }
    if (opcode == DW_OP_dup || opcode == DW_OP_over) {
        program_add(program, OP_PICK, opcode == DW_OP_over, 0);
        return 1;
    }
    if (opcode == DW_OP_deref) {
        program_add(program, OP_LOAD, 0, 0);
    } else if (opcode == DW_OP_plus_uconst) {
        program_add(program, OP_CONSTANT, 0, (int64_t)cursor_uleb128(code));
        program_add(program, OP_PLUS, 0, 0);
    } else if (opcode < sizeof(binary_opcodes) && binary_opcodes[opcode]) {
        program_add(program, binary_opcodes[opcode], 0, 0);
        return -1;
    } else {
        code->failed |= opcode != DW_OP_nop;
    }
    return 0;
}

/* Adds the operations that give a result its value. Returns false, and adds none, if it cannot. */
static bool location_translate(struct program *program, const struct location *location,
                               enum result result, const struct arch *arch)
{
    const uint32_t length = program->length;
    bool failed = location->how < LOCATION_VALUE;

    if (location->base == REGISTER_CFA)
        program_add(program, OP_RESULT, RESULT_CFA, location->offset);
    else if (location->base <= arch->ip)
        program_add(program, OP_REGISTER, location->base, location->offset);
    else
        failed |= !location->expression;
    if (location->expression) {
        struct cursor code = cursor_over(location->expression, location->expression_bytes);
        int depth = (int)(program->length - length);

        while (cursor_has_more(&code) && program->length < LONGEST_PROGRAM) {
            depth += operation_translate(program, &code, arch);
            code.failed |= depth < 1 || depth >= PROGRAM_VALUES;
        }
        failed |= code.failed || !depth;
    }
    if (location->how == LOCATION_STORED)
        program_add(program, OP_LOAD, 0, 0);
    if (location->addend) {
        program_add(program, OP_CONSTANT, 0, location->addend);
        program_add(program, OP_PLUS, 0, 0);
    }
    program_add(program, OP_SET, result, 0);
    failed |= program->length >= LONGEST_PROGRAM;
    if (failed)
        program->length = length;
    return !failed;
}

/* In words from `origin`, which is in words from the CFA; `-limit` if it is not within that. */
static inline int saved_words(const struct location *location, int origin, int limit)
{
    if (location->how == LOCATION_UNCHANGED)
        return SAVED_UNCHANGED;
    const int64_t words = location->offset / WORD - origin;

    return location->how == LOCATION_STORED && location->base == REGISTER_CFA &&
                   !location->expression && !(location->offset % WORD) && words &&
                   ABS(words) < limit
               ? (int)words
               : -limit;
}

static uint32_t followed_fields(const struct frame_layout *frame, const struct arch *arch,
                                int origin)
{
    uint64_t others =
        ~(UINT64_C(1) << arch->sp | UINT64_C(1) << arch->fp | UINT64_C(1) << arch->link);
    uint32_t fields = 0;

    for (unsigned i = 0; i < FOLLOWED_REGISTERS; i++) {
        const unsigned number = arch->followed[i];
        const int words = frame->changed >> number & 1
                              ? saved_words(&frame->registers[number], origin, FOLLOWED_UNKNOWN)
                              : 0;

        fields |= (words & (2U * FOLLOWED_UNKNOWN - 1)) << i * FOLLOWED_BITS;
        others &= ~(UINT64_C(1) << number);
    }
    others &= frame->changed & ((UINT64_C(1) << arch->ip) - 1);
    return fields | (uint32_t)(others != 0) << FOLLOWED_REGISTERS * FOLLOWED_BITS;
}

static struct unwind_rule frame_program_rule(const struct frame_layout *frame,
                                             const struct arch *arch, struct rule_table *table,
                                             struct unwind_rule rule)
{
    const struct location *registers = frame->registers;
    struct program program = {0};

    if (!location_translate(&program, &frame->cfa, RESULT_CFA, arch))
        return (struct unwind_rule){.kind = RULE_UNSURE};
    if (rule.return_address == SAVED_UNKNOWN) {
        rule.return_address = SAVED_UNCHANGED;
        if (!location_translate(&program, &registers[arch->link], RESULT_IP, arch))
            return (struct unwind_rule){.kind = RULE_UNSURE};
    }
    if (registers[arch->sp].how >= LOCATION_VALUE &&
        !location_translate(&program, &registers[arch->sp], RESULT_SP, arch))
        return (struct unwind_rule){.kind = RULE_UNSURE};
    if (rule.fp == SAVED_UNKNOWN)
        location_translate(&program, &registers[arch->fp], RESULT_FP, arch);
    return rule_table_add_program(table, &program, rule);
}

struct unwind_rule frame_rule(const struct frame_layout *frame, const struct arch *arch,
                              struct rule_table *table)
{
    const struct location *cfa = &frame->cfa, *registers = frame->registers;
    struct unwind_rule rule = {.kind = RULE_OFFSET,
                               .base = cfa->base == arch->fp ? BASE_FP : BASE_SP,
                               .return_address =
                                   (int16_t)saved_words(&registers[arch->link], 0, -SAVED_UNKNOWN),
                               .fp = (int16_t)saved_words(&registers[arch->fp], 0, -SAVED_UNKNOWN)};
    const bool is_stored = rule.return_address != SAVED_UNKNOWN;

    if (registers[arch->link].how == LOCATION_UNDEFINED)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    if (rule.return_address == SAVED_UNCHANGED && arch->pushed_bytes)
        return (struct unwind_rule){.kind = RULE_UNSURE};
    rule.saved = followed_fields(frame, arch, is_stored ? rule.return_address : 0);
    if (cfa->how != LOCATION_VALUE || (cfa->base != arch->sp && cfa->base != arch->fp) ||
        cfa->offset < 0 || cfa->offset > LARGEST_RULE_OFFSET || !is_stored ||
        registers[arch->sp].how >= LOCATION_VALUE ||
        (rule.fp == SAVED_UNKNOWN && registers[arch->fp].how >= LOCATION_VALUE))
        return frame_program_rule(frame, arch, table, rule);
    /* With a return address on the stack, that would be its own caller. */
    if (!cfa->offset && rule.base == BASE_SP && rule.return_address)
        return (struct unwind_rule){.kind = RULE_UNSURE};
    rule.offset = (int32_t)cfa->offset;
    return rule;
}

struct unwind_rule frame_entry_rule(const struct arch *arch)
{
    return (struct unwind_rule){.kind = RULE_OFFSET,
                                .offset = arch->pushed_bytes,
                                .return_address = (int16_t)(-arch->pushed_bytes / WORD)};
}
