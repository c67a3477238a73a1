#include "elf/plt.h"
#include "elf/cursor.h"
#include "elf/sections.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JUMP_INDIRECT "\xff\x25"

/* Notes the name of the function whose address each slot of the global offset table gets. */
static void slots_read(GHashTable *slots, Elf *elf, const struct arch *arch, const char *table,
                       const struct elf_section *symbols)
{
    struct elf_section section;
    GElf_Rela relocation;
    GElf_Sym symbol;

    if (!section_find(elf, table, &section))
        return;
    for (int i = 0; gelf_getrela(section.data, i, &relocation); i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);

        if ((type == arch->slot_relocations[0] || type == arch->slot_relocations[1]) &&
            GELF_R_SYM(relocation.r_info) <= INT32_MAX &&
            gelf_getsym(symbols->data, GELF_R_SYM(relocation.r_info), &symbol))
            g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset),
                                elf_strptr(elf, symbols->header.sh_link, symbol.st_name));
    }
}

static bool code_accept(struct cursor *code, const char *bytes)
{
    return (size_t)(code->end - code->at) >= strlen(bytes) &&
           !memcmp(code->at, bytes, strlen(bytes)) && cursor_take(code, strlen(bytes));
}

static void stub_add(struct builder *builder, GHashTable *slots, struct symbol stub, uint64_t slot)
{
    const char *name = g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot));
    g_autofree char *whole = name && *name ? g_strdup_printf("%.*s@plt", LONGEST_NAME, name) : NULL;

    builder_add_entry(builder, stub.address);
    if (whole)
        builder_add_symbol(builder, stub.address, stub.size, whole, BINDING_LOCAL);
}

/* Linkers lay stubs out differently, but each starts by jumping through its slot. */
static void x86_stubs_read(struct builder *builder, GHashTable *slots,
                           const struct elf_section *section)
{
    const size_t size = section->header.sh_entsize == 8 ? 8 : 16;
    const uint8_t *start = section->data->d_buf;

    for (size_t at = 0; at + size <= section->data->d_size; at += size) {
        struct cursor code = cursor_over(start + at, size);

        code_accept(&code, ENDBR64);
        code_accept(&code, BND);
        if (!code_accept(&code, JUMP_INDIRECT))
            continue;
        const int64_t distance = cursor_signed(&code, 4);

        stub_add(builder, slots, (struct symbol){section->header.sh_addr + at, size, 0},
                 section->header.sh_addr + (uint64_t)(code.at - start) + (uint64_t)distance);
    }
}

/* Each loads its slot, by its page and an offset, and ends in a jump. The first saves registers. */
static void arm64_stubs_read(struct builder *builder, GHashTable *slots,
                             const struct elf_section *section)
{
    struct symbol stub = {section->header.sh_addr, 0, 0};
    uint64_t slot = 0;

    for (struct cursor code = section_bytes(section); cursor_has_more(&code);) {
        const struct instruction each = arch_arm64.decode(code, stub.address + stub.size);

        cursor_take(&code, each.length);
        stub.size += each.length;
        if (each.target)
            slot = each.target;
        else if (each.count && each.effects->kind == EFFECT_LOAD)
            slot += each.effects->offset;
        if (each.flow == FLOW_JUMP)
            stub_add(builder, slots, stub, slot);
        if (each.flow != FLOW_NEXT)
            stub = (struct symbol){stub.address + stub.size, 0, 0};
    }
}

void plt_read(struct builder *builder, Elf *elf, const struct arch *arch)
{
    static const char *const tables[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    struct elf_section section;

    if (section_find(elf, ".dynsym", &section)) {
        slots_read(slots, elf, arch, ".rela.plt", &section);
        slots_read(slots, elf, arch, ".rela.dyn", &section);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (section_find(elf, tables[i], &section))
            (arch == &arch_x86 ? x86_stubs_read : arm64_stubs_read)(builder, slots, &section);
}
