#include "elf/runtimes/references.h"

#define X86_BEFORE 3
#define X86_AFTER 8

/* `at` is at four bytes that may be an operand, with three bytes before them and four after. */
static struct reference x86_reference(const uint8_t *at, uint64_t address)
{
    int32_t operand;

    memcpy(&operand, at, sizeof(operand));
    const uint64_t relative = address + sizeof(operand) + operand;

    if (at[-1] == 0xe8)
        return (struct reference){REFERENCE_CALL, address, relative, 0};
    if (at[-1] == 0xe9 || (at[-2] == 0x0f && (at[-1] & 0xf0) == 0x80))
        return (struct reference){REFERENCE_JUMP, address, relative, 0};
    if ((at[-2] == 0x8d || at[-2] == 0x8b) && (at[-1] & 0xc7) == 0x05) /* lea or mov, by %rip */
        return (struct reference){REFERENCE_DATA, address, relative, 0};
    if (at[-1] == 0x05 && at[-2] == 0xc7 && at[-3] == 0x48) { /* movq of a constant, by %rip */
        memcpy(&operand, at + sizeof(operand), sizeof(operand));
        return (struct reference){REFERENCE_STORE, address, relative + sizeof(operand), operand};
    }
    if ((at[-1] & 0xf8) == 0xb8) /* mov of a constant, in code that has a fixed address */
        return (struct reference){REFERENCE_DATA, address, (uint32_t)operand, 0};
    return (struct reference){0};
}

static bool x86_next(struct reference_search *search, struct reference *reference)
{
    const uint8_t *first = search->code.at, *at = first;
    bool found = false;

    for (; !found && search->code.end - at >= X86_BEFORE + X86_AFTER; at++) {
        *reference = x86_reference(at + X86_BEFORE, search->address + (at - first) + X86_BEFORE);
        found = reference->to && reference->to - search->to < search->to_size;
    }
    search->address += at - first;
    search->code.at = at;
    return found;
}

static void value_set(struct reference_search *search, unsigned number, bool is_known,
                      uint64_t value)
{
    search->known = (search->known & ~(UINT64_C(1) << number)) | (uint64_t)is_known << number;
    search->values[number] = value;
}

static struct reference arm64_take_effect(struct reference_search *search,
                                          const struct effect *effect)
{
    const bool has_base = effect->kind != EFFECT_CONSTANT && (search->known >> effect->base & 1);
    const uint64_t to = has_base ? search->values[effect->base] + effect->offset : 0;
    const bool is_zero = effect->value == ARM64_IP;

    if (effect->kind == EFFECT_STORE && (is_zero || (search->known >> effect->value & 1)))
        return (struct reference){REFERENCE_STORE, search->address - 1, to,
                                  is_zero ? 0 : (int64_t)search->values[effect->value]};
    if (effect->kind == EFFECT_CONSTANT)
        value_set(search, effect->value, true, effect->offset);
    else if (effect->kind != EFFECT_STORE)
        value_set(search, effect->value, has_base && effect->kind == EFFECT_ADD, to);
    return (struct reference){REFERENCE_DATA, search->address - 1, to, 0};
}

static struct reference arm64_take_instruction(struct reference_search *search)
{
    const struct instruction *each = &search->instruction;

    search->instruction = arch_arm64.decode(search->code, search->address);
    search->effect = 0;
    cursor_take(&search->code, each->length);
    search->address += each->length;
    search->known &= ~each->written;
    if (each->flow != FLOW_NEXT)
        return (struct reference){each->flow == FLOW_CALL ? REFERENCE_CALL : REFERENCE_JUMP,
                                  search->address - 1, each->target, 0};
    if (each->target)
        value_set(search, __builtin_ctzll(each->written), true, each->target);
    return (struct reference){0};
}

bool reference_next(struct reference_search *search, struct reference *reference)
{
    if (search->arch == &arch_x86)
        return x86_next(search, reference);
    while (search->effect < search->instruction.count || cursor_has_more(&search->code)) {
        *reference = search->effect < search->instruction.count
                         ? arm64_take_effect(search, &search->instruction.effects[search->effect++])
                         : arm64_take_instruction(search);
        if (reference->to && reference->to - search->to < search->to_size)
            return true;
    }
    return false;
}
