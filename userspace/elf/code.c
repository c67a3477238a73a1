#include "elf/code.h"

/* A function that a hostile file makes up can be all references. */
#define MOST_REFERENCES 65536
#define MOST_USERS 32

static const char *const symbol_tables[] = {".dynsym", ".symtab"};

static const char *symbol_read(const struct code *code, const struct elf_section *table, int index,
                               GElf_Sym *symbol)
{
    if (!gelf_getsym(table->data, index, symbol))
        return NULL;
    const char *name = elf_strptr(code->elf, table->header.sh_link, symbol->st_name);

    return name && symbol->st_shndx != SHN_UNDEF ? name : "";
}

GElf_Sym code_symbol(const struct code *code, const char *name)
{
    struct elf_section table;
    GElf_Sym symbol;
    const char *found;

    for (size_t i = 0; i < G_N_ELEMENTS(symbol_tables); i++) {
        if (!section_find(code->elf, symbol_tables[i], &table))
            continue;
        for (int j = 0; (found = symbol_read(code, &table, j, &symbol)); j++)
            if (g_str_equal(found, name))
                return symbol;
    }
    return (GElf_Sym){0};
}

static bool segment_find(const struct code *code, uint64_t address, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(code->elf, i, segment); i++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment->p_offset <= code->image.size &&
                   segment->p_filesz <= MIN(code->image.size - segment->p_offset, UINT32_MAX);
    return false;
}

bool code_choose_segment(struct code *code, uint64_t address)
{
    return segment_find(code, address, &code->segment) && (code->segment.p_flags & PF_X);
}

struct cursor code_data(const struct code *code, uint64_t address)
{
    GElf_Phdr segment;

    if (!segment_find(code, address, &segment))
        return cursor_over(code->image.memory, 0);
    const uint64_t within = address - segment.p_vaddr;

    return cursor_over((const char *)code->image.memory + segment.p_offset + within,
                       segment.p_filesz - within);
}

uint64_t code_find_text(const struct code *code, const char *text, bool prefix)
{
    struct elf_section strings;

    if (!section_find(code->elf, ".rodata", &strings))
        return 0;
    const char *first = strings.data->d_buf;
    const char *found = memmem(first, strings.data->d_size, text, strlen(text) + !prefix);

    return found ? strings.header.sh_addr + (found - first) : 0;
}

/* `at` is at four bytes that may be an operand, and has two bytes before it. */
static struct reference reference_read(const uint8_t *at, uint64_t address)
{
    int32_t operand;

    memcpy(&operand, at, sizeof(operand));
    const uint64_t relative = address + sizeof(operand) + operand;

    if (at[-1] == 0xe8)
        return (struct reference){REFERENCE_CALL, address, relative};
    if (at[-1] == 0xe9 || (at[-2] == 0x0f && (at[-1] & 0xf0) == 0x80))
        return (struct reference){REFERENCE_JUMP, address, relative};
    if ((at[-2] == 0x8d || at[-2] == 0x8b) && (at[-1] & 0xc7) == 0x05) /* lea or mov, by %rip */
        return (struct reference){REFERENCE_DATA, address, relative};
    if ((at[-1] & 0xf8) == 0xb8) /* mov of a constant, in code that has a fixed address */
        return (struct reference){REFERENCE_DATA, address, (uint32_t)operand};
    return (struct reference){0};
}

GArray *code_references(const struct code *code, struct symbol from, uint64_t to, uint64_t to_size)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct reference));
    const struct cursor bytes = code_data(code, from.address - 1);
    const uint64_t size = MIN((uint64_t)from.size + 1, (uint64_t)(bytes.end - bytes.at));

    for (uint64_t i = 2; i + sizeof(int32_t) <= size && found->len < MOST_REFERENCES; i++) {
        const struct reference reference = reference_read(bytes.at + i, from.address - 1 + i);

        if (reference.to && reference.to - to < to_size)
            g_array_append_val(found, reference);
    }
    return found;
}

static struct symbol code_all(const struct code *code)
{
    return (struct symbol){code->segment.p_vaddr + 1, code->segment.p_filesz - 1, 0};
}

/* A compiler moves a function's rare paths to a part that starts with the frame already made. */
static bool part_is_cold(const struct code *code, struct symbol part)
{
    const struct unwind_rule rule = builder_rule_at(code->builder, part.address);

    return part.size && rule.kind == RULE_OFFSET && (rule.base != BASE_SP || rule.offset > 8);
}

void code_mark_loop(const struct code *code, uint64_t address)
{
    const struct symbol loop = builder_function_at(code->builder, address);
    g_autoptr(GArray) references =
        code_references(code, loop, code->segment.p_vaddr, code->segment.p_filesz);
    int parts = 0;

    builder_mark_rules(code->builder, loop.address, loop.size, MARK_LOOP);
    for (guint i = 0; i < references->len && parts < MOST_USERS; i++) {
        const struct reference *jump = &g_array_index(references, struct reference, i);
        const struct symbol part = builder_function_at(code->builder, jump->to);

        if (jump->kind == REFERENCE_JUMP && part_is_cold(code, part) &&
            !(builder_rule_at(code->builder, part.address).marks & MARK_LOOP)) {
            builder_mark_rules(code->builder, part.address, part.size, MARK_LOOP);
            parts++;
        }
    }
}

static struct symbol part_owner(const struct code *code, struct symbol part)
{
    g_autoptr(GArray) references = code_references(code, code_all(code), part.address, part.size);

    for (guint i = 0; i < references->len; i++) {
        const struct reference *jump = &g_array_index(references, struct reference, i);

        if (jump->kind == REFERENCE_JUMP && jump->from - part.address >= part.size)
            return builder_function_at(code->builder, jump->from);
    }
    return (struct symbol){0};
}

void code_mark_users(const struct code *code, const char *text, enum frame_role role)
{
    g_autoptr(GArray) uses =
        code_references(code, code_all(code), code_find_text(code, text, false), 1);

    for (guint i = 0; i < MIN(uses->len, MOST_USERS); i++) {
        const struct symbol user =
            builder_function_at(code->builder, g_array_index(uses, struct reference, i).from);

        builder_add_role(code->builder, user, role);
        if (part_is_cold(code, user))
            builder_add_role(code->builder, part_owner(code, user), role);
    }
}

void code_mark_named(const struct code *code, const char *prefix, enum frame_role role)
{
    struct elf_section table;
    GElf_Sym symbol;
    const char *name;

    for (size_t i = 0; i < G_N_ELEMENTS(symbol_tables); i++) {
        if (!section_find(code->elf, symbol_tables[i], &table))
            continue;
        for (int j = 0; (name = symbol_read(code, &table, j, &symbol)); j++)
            if (g_str_has_prefix(name, prefix) && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                builder_add_role(code->builder, (struct symbol){symbol.st_value, symbol.st_size, 0},
                                 role);
    }
}
