/* arm64's instructions: which general registers each may write, and what those do that make frames.
 */
#include "elf/unwind/arch.h"

#include <elf.h>

#define INSTRUCTION_BYTES 4
#define NOP 0xd503201f
#define PAGE_BITS 12
/* As a value, 31 is zero and not the stack pointer. No frame has anything in this column. */
#define ZERO ARM64_IP

static unsigned bits(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned first, unsigned count)
{
    return sign_extend(bits(word, first, count), count);
}

static unsigned value_register(uint32_t word, unsigned first)
{
    return bits(word, first, 5) == ARM64_SP ? ZERO : bits(word, first, 5);
}

static void branch_read(struct instruction *out, uint32_t word, uint64_t address)
{
    int64_t distance = 0;

    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        distance = signed_bits(word, 0, 26);
    } else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
        out->flow = FLOW_BRANCH;
        distance = signed_bits(word, 5, word >> 24 != 0x54 && bits(word, 25, 1) ? 14 : 19);
    } else {
        const unsigned kind = bits(word, 21, 3);

        if (word >> 25 == 0x6b) /* br, blr and ret */
            out->flow = kind == 1 ? FLOW_CALL : kind ? FLOW_RETURN : FLOW_JUMP;
        else if (word >> 21 == 0x6a1 || word >> 21 == 0x6a2) /* brk, hlt */
            out->flow = FLOW_STOP;
        else if (word >> 21 == 0x6a9 || word >> 24 == 0xd4) /* mrs, svc */
            out->written = UINT64_C(1) << (word >> 24 == 0xd4 ? 0 : value_register(word, 0));
        out->through = bits(word, 5, 5) == ARM64_SP ? ARM64_LINK : bits(word, 5, 5);
        return;
    }
    out->target = address + distance * INSTRUCTION_BYTES;
}

enum indexing {
    INDEX_NONE,
    INDEX_AFTER,
    INDEX_BEFORE = 3
};

/* One register or two. Narrow and vector ones matter only for what they do to the base. */
static void transfer_read(struct instruction *out, uint32_t word, unsigned count, int64_t offset,
                          unsigned indexing)
{
    const bool is_vector = bits(word, 26, 1), is_load = bits(word, 22, count == 1 ? 2 : 1);
    const bool is_wide = count == 1 ? word >> 30 == 3 && !bits(word, 23, 1) : word >> 30 == 2;
    const unsigned base = bits(word, 5, 5);

    if (indexing == INDEX_BEFORE)
        instruction_add(out, EFFECT_ADD, base, base, offset);
    for (unsigned i = 0; i < count && !is_vector; i++) {
        const unsigned value = value_register(word, 10 * i);

        if (is_wide && !(is_load && count == 2 && value == base))
            instruction_add(out, is_load ? EFFECT_LOAD : EFFECT_STORE, value, base,
                            (indexing & 1 ? 0 : offset) + (int64_t)i * WORD);
        else if (is_load && word >> 22 != 0x3e6 && word >> 22 != 0x3e2) /* not a prefetch */
            out->written |= UINT64_C(1) << value;
    }
    if (indexing == INDEX_AFTER)
        instruction_add(out, EFFECT_ADD, base, base, offset);
}

static void memory_read(struct instruction *out, uint32_t word)
{
    /* How many registers ld1 and its kin take, by their opcode. */
    static const uint8_t vectors[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    const bool is_vector = bits(word, 26, 1);
    const unsigned size = word >> 30, base = bits(word, 5, 5);

    if (bits(word, 27, 3) == 5) { /* ldp, stp */
        transfer_read(out, word, 2, signed_bits(word, 15, 7) * (4 << (is_vector ? size : size / 2)),
                      bits(word, 23, 2));
    } else if ((word & 0x3b000000) == 0x39000000) {
        transfer_read(out, word, 1, (int64_t)bits(word, 10, 12) << size, INDEX_NONE);
    } else if ((word & 0x3b200000) == 0x38000000) {
        transfer_read(out, word, 1, signed_bits(word, 12, 9), bits(word, 10, 2));
    } else if ((word & 0xbfbf0000) == 0x0c9f0000) {
        instruction_add(out, EFFECT_ADD, base, base, vectors[bits(word, 12, 4)] * WORD << size);
    } else if ((word & 0xbe800000) == 0x0c800000) {
        out->written = UINT64_C(1) << base;
    } else if (!is_vector && (word & 0x3fe00c00) != 0x38200800) { /* not a store at an index */
        out->written = UINT64_C(1) << value_register(word, 0);
    }
}

static void arithmetic_read(struct instruction *out, uint32_t word, uint64_t address)
{
    const unsigned result = bits(word, 0, 5);
    /* and, orr and eor with a constant, and add and sub with an extended register */
    const bool may_set_sp = ((word & 0x1f800000) == 0x12000000 && bits(word, 29, 2) != 3) ||
                            (word & 0x3fe00000) == 0x0b200000;

    if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        const int64_t constant = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);

        instruction_add(out, EFFECT_ADD, result, bits(word, 5, 5),
                        bits(word, 30, 1) ? -constant : constant);
    } else if ((word & 0x7fe00000) == 0x52800000) { /* movz */
        instruction_add(out, EFFECT_CONSTANT, value_register(word, 0), 0, bits(word, 5, 16));
    } else if ((word & 0x7fffffe0) == 0x2a1f03e0) {
        instruction_add(out, EFFECT_CONSTANT, value_register(word, 0), 0, 0);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        instruction_add(out, EFFECT_ADD, value_register(word, 0), bits(word, 16, 5), 0);
    } else if ((word & 0x3fe00000) != 0x3a400000) { /* not ccmp */
        out->written = UINT64_C(1) << (may_set_sp ? result : value_register(word, 0));
    }
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        const int64_t distance = signed_bits(word, 5, 19) * 4 + bits(word, 29, 2);

        out->target =
            word >> 31 ? ((address >> PAGE_BITS) + distance) << PAGE_BITS : address + distance;
    }
}

static struct instruction arm64_decode(struct cursor code, uint64_t address)
{
    const uint32_t word = cursor_unsigned(&code, INSTRUCTION_BYTES);
    const unsigned group = bits(word, 25, 4);
    struct instruction out = {.length = INSTRUCTION_BYTES};

    if (code.failed || address % INSTRUCTION_BYTES)
        return (struct instruction){.length = 1, .flow = FLOW_INVALID};
    if (!word || word == NOP)
        out.flow = FLOW_PADDING;
    else if (group >> 1 == 5)
        branch_read(&out, word, address);
    else if ((group & 5) == 4)
        memory_read(&out, word);
    else if (group >> 1 == 4 || (group & 7) == 5)
        arithmetic_read(&out, word, address);
    else if (!(word >> 16))
        out.flow = FLOW_STOP;
    if (out.flow == FLOW_CALL)
        out.written = UINT64_C(1) << ARM64_LINK;
    return out;
}

const struct arch arch_arm64 = {.machine = EM_AARCH64,
                                .sp = ARM64_SP,
                                .fp = ARM64_FP,
                                .ip = ARM64_IP,
                                .link = ARM64_LINK,
                                .followed = ARM64_FOLLOWED,
                                .kept = 0x3ff80000,
                                .relative_relocation = R_AARCH64_RELATIVE,
                                .slot_relocations = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT},
                                .signal_returns = {CODE_BYTES("\x68\x11\x80\xd2\x01\0\0\xd4"),
                                                   CODE_BYTES("\x68\x11\x80\x52\x01\0\0\xd4")},
                                .decode = arm64_decode};
