/*
 * x86-64's instructions: the length of each, which general registers it may write, and exactly what
 * the few do that make frames. Debian has no disassembler that knows AVX-512 and links statically.
 */
#include "elf/unwind/arch.h"

#include <elf.h>

#define LONGEST_INSTRUCTION 15

/* By the instructions' own numbers. */
enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R11 = 11,
    NO_REGISTER = 16
};

static const uint8_t dwarf[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, X86_IP};

enum map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    MAP_XOP_8 = 8,
    MAP_XOP_A = 10
};

/*
 * What follows each opcode: nothing (.), a ModRM byte (m), or a constant of 1 (b), 2 (w), 3 (e),
 * 4 (j), 8 (o) or the operand's (z, v) bytes. A capital has both, and f has one for `test` alone.
 * The others are prefixes (p) or invalid (x).
 */
static const char *const forms[] = {
    [MAP_ONE_BYTE] = "mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxxmmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
                     "pppppppppppppppp................xxxmppppzZbB....bbbbbbbbbbbbbbbb"
                     "BZxBmmmmmmmmmmmm..........x.....oooo....bz......bbbbbbbbvvvvvvvv"
                     "BBw.xxBZe.w..bx.mmmmxxx.mmmmmmmmbbbbbbbbjjxb....p.pp..ff......mm",
    [MAP_0F] = "mmmmx.....x.xm.Bmmmmmmmmmmmmmmmmmmmmxxxxmmmmmmmm......x.xxxxxxxx"
               "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
               "jjjjjjjjjjjjjjjjmmmmmmmmmmmmmmmm...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
               "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"};

/*
 * The general register that each writes: ModRM's r/m (m) or reg (r), both (x), or the one in the
 * opcode (o); in capitals, only a byte of it. Else rax (a), rax and rdx (d), those and rbx, rcx and
 * r11 (c), or those of a string (s). For g it depends on the reg field.
 */
static const char *const writes[] = {
    [MAP_ONE_BYTE] = "MmRraa..MmRraa..MmRraa..MmRraa..MmRraa..MmRraa..MmRraa.........."
                     "...................................r.....r.r...................."
                     "gg.g..XxMmRrmr..xxxxxxxxad.....aaa..ssss..ssssssOOOOOOOOoooooooo"
                     "Mm....Mm........MmMm...a.......asss...................gg......gg",
    [MAP_0F] = ".d...c......................................rr...d.d............"
               "rrrrrrrrrrrrrrrrr.............................................m."
               "................MMMMMMMMMMMMMMMM..c.mm.....mmm.rXx.m..rrr.gmrrrr"
               "Xx...r.goooooooo.......r........................................"};

struct fields {
    enum map map;
    uint8_t opcode, rex, repeat;
    bool narrow, short_address, segment, vex;
    uint8_t vvvv, reg, rm; /* `rm` is NO_REGISTER for memory */
    uint8_t base;          /* of that memory, if nothing but a constant is added to it */
    bool relative;         /* to the next instruction */
    int64_t displacement, constant;
};

static void prefixes_read(struct fields *fields, struct cursor *code)
{
    for (;;) {
        const uint8_t byte = fields->opcode = cursor_unsigned(code, 1);

        if (forms[MAP_ONE_BYTE][byte] != 'p')
            return;
        fields->rex = byte >> 4 == 4 ? byte : 0;
        fields->narrow |= byte == 0x66;
        fields->short_address |= byte == 0x67;
        fields->segment |= byte == 0x64 || byte == 0x65;
        fields->repeat = byte >> 1 == 0xf2 >> 1 ? byte : fields->repeat;
    }
}

/* VEX in two bytes or three, AMD's XOP, and EVEX. */
static void vex_read(struct fields *fields, struct cursor *code)
{
    const bool is_short = fields->opcode == 0xc5, is_evex = fields->opcode == 0x62;
    const uint8_t first = cursor_unsigned(code, 1);
    const uint8_t second = is_short ? first & 0x7f : cursor_unsigned(code, 1);

    cursor_take(code, is_evex);
    fields->vex = true;
    fields->map = is_short ? MAP_0F : first & (is_evex ? 7 : 31);
    fields->rex = 0x40 | (second >> 7) << 3 | (~first >> 5 & (is_short ? 4 : 7));
    fields->vvvv = ~second >> 3 & 15;
    fields->repeat = (second & 3) == 2 ? 0xf3 : 0;
    fields->opcode = cursor_unsigned(code, 1);
}

static char form_read(struct fields *fields, struct cursor *code)
{
    const bool is_xop = fields->opcode == 0x8f && cursor_has_more(code) && (*code->at & 31) >= 8;

    if (fields->opcode == 0xc4 || fields->opcode == 0xc5 || fields->opcode == 0x62 || is_xop) {
        vex_read(fields, code);
        code->failed |= fields->map == MAP_ONE_BYTE;
    } else if (fields->opcode == 0x0f) {
        const uint8_t next = cursor_unsigned(code, 1);

        fields->map = next == 0x38 ? MAP_0F38 : next == 0x3a ? MAP_0F3A : MAP_0F;
        fields->opcode = fields->map == MAP_0F ? next : cursor_unsigned(code, 1);
    }
    if (fields->map <= MAP_0F)
        return forms[fields->map][fields->opcode];
    if (fields->map == MAP_XOP_A)
        return 'Z';
    return fields->map == MAP_0F3A || fields->map == MAP_XOP_8 ? 'B' : 'm';
}

static void modrm_read(struct fields *fields, struct cursor *code)
{
    const uint8_t byte = cursor_unsigned(code, 1), mode = byte >> 6;
    const uint8_t scaled = mode != 3 && (byte & 7) == RSP ? cursor_unsigned(code, 1) : 0;
    const bool is_scaled = mode != 3 && (byte & 7) == RSP;
    const uint8_t base = ((is_scaled ? scaled : byte) & 7) | (fields->rex & 1) << 3;
    const bool has_index = is_scaled && ((scaled >> 3 & 7) != RSP || (fields->rex & 2));
    const bool has_base = mode || (base & 7) != RBP;

    fields->reg = (byte >> 3 & 7) | (fields->rex & 4) << 1;
    if (mode == 3) {
        fields->rm = base;
        return;
    }
    if (mode || !has_base)
        fields->displacement = cursor_signed(code, mode == 1 ? 1 : 4);
    fields->relative = !has_base && !is_scaled;
    if (has_base && !has_index && !fields->segment && !fields->short_address)
        fields->base = base;
}

static size_t constant_bytes(const struct fields *fields, char form)
{
    const size_t usual = fields->narrow && !(fields->rex & 8) ? 2 : 4;

    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'j':
        return 4;
    case 'o':
        return fields->short_address ? 4 : 8;
    case 'v':
        return fields->rex & 8 ? 8 : usual;
    case 'f':
        return (fields->reg & 7) > 1 ? 0 : fields->opcode & 1 ? usual : 1;
    default:
        return form == 'z' || form == 'Z' ? usual : 0;
    }
}

static uint64_t bit(unsigned number)
{
    return number < NO_REGISTER ? UINT64_C(1) << dwarf[number] : 0;
}

static char group_writes(const struct fields *fields)
{
    const unsigned part = fields->reg & 7;
    const char operand = fields->map == MAP_ONE_BYTE && !(fields->opcode & 1) ? 'M' : 'm';

    if (fields->map == MAP_0F)
        return fields->opcode == 0xba ? (part > 4 ? 'm' : '.') : part == 1 ? 'd' : 'm';
    if (fields->opcode <= 0x83)
        return (char)(part == 7 ? '.' : operand);
    if (fields->opcode <= 0xf7)
        return (char)(part < 2 ? '.' : part < 4 ? operand : 'd');
    return (char)(part < 2 ? operand : '.');
}

static char written_kind(const struct fields *fields)
{
    const uint8_t opcode = fields->opcode;

    if (fields->map == MAP_0F38)
        return opcode >= 0xf0 ? 'v' : '.';
    if (fields->map == MAP_0F3A)
        return opcode == 0xf0             ? 'r'
               : opcode >> 2 == 0x14 >> 2 ? 'm'
               : opcode >> 2 == 0x18      ? 'c'
                                          : '.';
    if (fields->map > MAP_0F || (fields->map == MAP_0F && opcode == 0x7e && fields->repeat == 0xf3))
        return '.';
    /* AVX-512's mask instructions have taken the opcodes of cmov and set. */
    if (fields->vex && (opcode >> 4 == 4 || opcode >> 4 == 9))
        return opcode == 0x93 ? 'r' : '.';
    const char kind = writes[fields->map][opcode];

    return (char)(kind == 'g' ? group_writes(fields) : kind);
}

static uint64_t written_registers(const struct fields *fields)
{
    const char kind = written_kind(fields);
    /* Without REX, the byte registers from 4 on are the second bytes of the first four. */
    const unsigned mask = kind >= 'A' && kind <= 'Z' && !fields->rex ? NO_REGISTER | 3 : ~0U;
    const uint64_t own = bit(((fields->opcode & 7) | (fields->rex & 1) << 3) & mask);
    const uint64_t reg = bit(fields->reg & mask), rm = bit(fields->rm & mask);

    switch (kind | ('a' - 'A')) {
    case 'm':
        return rm;
    case 'r':
        return reg;
    case 'x':
        return fields->map || fields->opcode < 0x90 ? rm | reg | bit(RAX) : own | bit(RAX);
    case 'o':
        return own;
    case 'v': /* of these, only blsr and its kin, and mulx, write to the third register */
        return (fields->opcode == 0xf3 ? 0 : reg) |
               (fields->opcode == 0xf3 || fields->opcode == 0xf6 ? bit(fields->vvvv) : 0);
    case 'a':
        return bit(RAX);
    case 'd':
        return bit(RAX) | bit(RDX);
    case 'c':
        return bit(RAX) | bit(RDX) | bit(RCX) | bit(R11) | (fields->opcode == 0xa2 ? bit(RBX) : 0);
    case 's':
        return bit(RAX) | bit(RCX) | bit(RSI) | bit(RDI);
    default:
        return 0;
    }
}

static void effect_add(struct instruction *out, int kind, unsigned value, unsigned base,
                       int64_t offset)
{
    instruction_add(out, kind, dwarf[value], dwarf[base], offset);
    out->written = 0;
}

/* These two take NO_REGISTER for memory or a constant, and use the return address's column. */
static void push_read(struct instruction *out, unsigned value)
{
    effect_add(out, EFFECT_STORE, value, RSP, -WORD);
    effect_add(out, EFFECT_ADD, RSP, RSP, -WORD);
}

static void pop_read(struct instruction *out, unsigned value)
{
    effect_add(out, EFFECT_LOAD, value, RSP, 0);
    if (value != RSP)
        effect_add(out, EFFECT_ADD, RSP, RSP, WORD);
}

static void move_read(struct instruction *out, const struct fields *fields)
{
    const uint8_t opcode = fields->opcode, part = fields->reg & 7;
    const bool wide = fields->rex & 8, in_register = fields->rm != NO_REGISTER;

    if ((opcode == 0x31 || opcode == 0x33) && fields->reg == fields->rm)
        effect_add(out, EFFECT_CONSTANT, fields->reg, fields->reg, 0);
    else if (wide && in_register && (opcode == 0x81 || opcode == 0x83) && (!part || part == 5))
        effect_add(out, EFFECT_ADD, fields->rm, fields->rm,
                   part ? -fields->constant : fields->constant);
    else if (wide && in_register && opcode == 0x89)
        effect_add(out, EFFECT_ADD, fields->rm, fields->reg, 0);
    else if (wide && in_register && opcode == 0x8b)
        effect_add(out, EFFECT_ADD, fields->reg, fields->rm, 0);
    else if (wide && fields->base != NO_REGISTER &&
             (opcode == 0x89 || opcode == 0x8b || opcode == 0x8d))
        effect_add(out,
                   opcode == 0x89   ? EFFECT_STORE
                   : opcode == 0x8b ? EFFECT_LOAD
                                    : EFFECT_ADD,
                   fields->reg, fields->base, fields->displacement);
}

static void effects_read(struct instruction *out, const struct fields *fields)
{
    const uint8_t opcode = fields->opcode;
    const unsigned own = (opcode & 7) | (fields->rex & 1) << 3;

    if (opcode >> 3 == 0x50 >> 3) {
        push_read(out, own);
    } else if (opcode >> 3 == 0x58 >> 3) {
        pop_read(out, own);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && (fields->reg & 7) == 6)) {
        push_read(out, fields->rm);
    } else if (opcode == 0x8f || opcode == 0x9d || out->flow == FLOW_RETURN) {
        pop_read(out, fields->rm);
    } else if (opcode == 0xc9) {
        effect_add(out, EFFECT_ADD, RSP, RBP, 0);
        pop_read(out, RBP);
    } else if (opcode == 0xc8) {
        out->written = bit(RSP) | bit(RBP);
    } else {
        move_read(out, fields);
    }
}

static enum flow flow_of(const struct fields *fields)
{
    const uint8_t opcode = fields->opcode, part = fields->reg & 7;

    if (fields->map == MAP_0F && !fields->vex)
        return opcode >> 4 == 8 ? FLOW_BRANCH
               : opcode == 0x1f ? FLOW_PADDING
               : opcode == 0x0b ? FLOW_STOP
                                : FLOW_NEXT;
    if (fields->map != MAP_ONE_BYTE)
        return FLOW_NEXT;
    if (opcode == 0xcc || (opcode == 0x90 && !fields->repeat && !(fields->rex & 1)))
        return FLOW_PADDING;
    if (opcode == 0xe8 || (opcode == 0xff && part == 2))
        return FLOW_CALL;
    if (opcode >> 4 == 7 || opcode >> 2 == 0xe0 >> 2)
        return FLOW_BRANCH;
    if (opcode == 0xe9 || opcode == 0xeb || (opcode == 0xff && part == 4))
        return FLOW_JUMP;
    if (opcode == 0xc3)
        return FLOW_RETURN;
    return opcode == 0xc2 || opcode == 0xca || opcode == 0xcb || opcode == 0xcf || opcode == 0xf4
               ? FLOW_STOP
               : FLOW_NEXT;
}

static struct instruction x86_decode(struct cursor code, uint64_t address)
{
    struct fields fields = {.rm = NO_REGISTER, .base = NO_REGISTER};
    const uint8_t *start = code.at;

    if (code.end - start > LONGEST_INSTRUCTION)
        code.end = start + LONGEST_INSTRUCTION;
    prefixes_read(&fields, &code);
    const char form = form_read(&fields, &code);

    if (strchr("mBZf", form))
        modrm_read(&fields, &code);
    const size_t bytes = constant_bytes(&fields, form);

    fields.constant = bytes ? cursor_signed(&code, bytes) : 0;
    if (code.failed || form == 'x')
        return (struct instruction){.length = 1, .flow = FLOW_INVALID};
    struct instruction out = {
        .length = code.at - start, .flow = flow_of(&fields), .through = X86_IP};

    if (out.flow >= FLOW_CALL && out.flow <= FLOW_JUMP && bytes)
        out.target = address + out.length + fields.constant;
    else if (fields.relative && out.flow == FLOW_NEXT)
        out.target = address + out.length + fields.displacement;
    if (out.flow != FLOW_PADDING)
        out.written = written_registers(&fields);
    if (fields.map == MAP_ONE_BYTE)
        effects_read(&out, &fields);
    return out;
}

const struct arch arch_x86 = {.machine = EM_X86_64,
                              .sp = X86_SP,
                              .fp = X86_FP,
                              .ip = X86_IP,
                              .link = X86_IP,
                              .pushed_bytes = WORD,
                              .followed = X86_FOLLOWED,
                              .kept = 0xf048,
                              .relative_relocation = R_X86_64_RELATIVE,
                              .slot_relocations = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT},
                              .signal_returns = {CODE_BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
                                                 CODE_BYTES("\xb8\x0f\0\0\0\x0f\x05")},
                              .decode = x86_decode};
