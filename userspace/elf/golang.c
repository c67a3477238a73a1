#include "elf/golang.h"
#include "elf/unwind/go_rules.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* The runtime's module data starts with pointers to the table and to its names; this is `text`. */
#define MODULE_TEXT_WORD 22
#define HEADER_TEXT_WORD 3

/* In a function's details, after its start. */
#define DETAIL_SIZES 12
#define DETAIL_FLAGS 33 /* and four more from 1.20 */

struct go_table {
    struct cursor data;
    uint64_t address, magic;
    uint64_t functions, text, names, sizes, entries, details;
    size_t
        field; /* the size of an entry's fields: from 1.18 they are offsets, before it addresses */
};

static struct cursor table_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = table->data;

    cursor_take(&cursor, offset);
    return cursor;
}

/* The pointer that the loader leaves at one address, or the address of one that it leaves. */
static GElf_Rela relocation_find(Elf *elf, const struct arch *arch, GElf_Rela wanted)
{
    struct elf_section section;
    GElf_Rela each;

    if (section_find(elf, ".rela.dyn", &section) || section_find(elf, ".rela", &section))
        for (int i = 0; gelf_getrela(section.data, i, &each); i++)
            if (GELF_R_TYPE(each.r_info) == arch->relative_relocation &&
                (wanted.r_offset ? each.r_offset == wanted.r_offset
                                 : each.r_addend == wanted.r_addend))
                return each;
    return (GElf_Rela){0};
}

/*
 * From 1.26 the table no longer says where Go's code starts. With cgo that is not where .text
 * does, so ask the module data, which is known by its first two words.
 */
static uint64_t text_find(Elf *elf, const struct arch *arch, const struct go_table *table)
{
    static const char *const places[] = {".go.module", ".noptrdata"};
    const uint64_t module =
        relocation_find(elf, arch, (GElf_Rela){.r_addend = (int64_t)table->address}).r_offset;
    struct elf_section section;

    if (module)
        return relocation_find(elf, arch, (GElf_Rela){.r_offset = module + MODULE_TEXT_WORD * WORD})
            .r_addend;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!section_find(elf, places[i], &section))
            continue;
        for (struct cursor each = section_bytes(&section); cursor_has_more(&each);) {
            if (cursor_unsigned(&each, WORD) != table->address)
                continue;
            struct cursor rest = each;
            if (cursor_unsigned(&rest, WORD) == table->address + table->names &&
                cursor_take(&rest, (MODULE_TEXT_WORD - 2) * WORD))
                return cursor_unsigned(&rest, WORD);
        }
    }
    return 0;
}

/* Its first word is the magic number, two zeros, the size of an instruction and that of a word. */
static bool header_read(struct go_table *table)
{
    struct cursor header = table->data;

    table->magic = cursor_unsigned(&header, 6);
    const bool relative = table->magic == MAGIC_1_18 || table->magic == MAGIC_1_20;

    if (cursor_unsigned(&header, 2) >> 8 != WORD ||
        (!relative && table->magic != MAGIC_1_2 && table->magic != MAGIC_1_16))
        return false;
    table->functions = cursor_unsigned(&header, WORD);
    table->field = relative ? 4 : WORD;
    if (table->magic == MAGIC_1_2) {
        table->entries = 2 * WORD;
        return true;
    }
    cursor_take(&header, WORD); /* how many files */
    table->text = relative ? cursor_unsigned(&header, WORD) : 0;
    table->names = cursor_unsigned(&header, WORD);
    cursor_take(&header, 2 * WORD); /* the tables of units and files */
    table->sizes = cursor_unsigned(&header, WORD);
    table->entries = table->details = cursor_unsigned(&header, WORD);
    return !header.failed && table->names < table->sizes && table->sizes < table->entries &&
           !table_at(table, table->entries).failed;
}

/* Another linker than Go's puts the table among other data. */
static bool table_find(Elf *elf, struct go_table *table)
{
    struct elf_section section;

    if (!section_find(elf, ".gopclntab", &section) &&
        !section_find(elf, ".data.rel.ro.gopclntab", &section) &&
        !(section_find(elf, ".noptrdata", &section) && section_find(elf, ".data.rel.ro", &section)))
        return false;
    for (struct cursor each = section_bytes(&section); cursor_has_more(&each);
         cursor_take(&each, WORD)) {
        *table = (struct go_table){.data = each,
                                   .address = section.header.sh_addr +
                                              (each.at - (const uint8_t *)section.data->d_buf)};
        if (header_read(table))
            return true;
    }
    return false;
}

static bool table_open(Elf *elf, const struct arch *arch, struct go_table *table)
{
    if (!table_find(elf, table))
        return false;
    if (table->field == WORD || table->text)
        return true;
    table->text = relocation_find(elf, arch,
                                  (GElf_Rela){.r_offset = table->address + HEADER_TEXT_WORD * WORD})
                      .r_addend;
    if (!table->text)
        table->text = text_find(elf, arch, table);
    return table->text;
}

static uint64_t detail_read(const struct go_table *table, uint64_t place, size_t size)
{
    struct cursor field = table_at(table, table->details + place + table->field);

    return cursor_unsigned(&field, size);
}

static bool function_read(const struct go_table *table, uint64_t place,
                          struct go_function *function)
{
    const struct cursor name = table_at(table, table->names + detail_read(table, place, 4));
    const uint64_t sizes = detail_read(table, place + DETAIL_SIZES, 4);

    function->name = (const char *)name.at;
    function->sizes =
        sizes ? table_at(table, table->sizes + sizes) : (struct cursor){.failed = true};
    if (table->magic != MAGIC_1_2)
        function->flags =
            detail_read(table, place + DETAIL_FLAGS + (table->magic == MAGIC_1_20 ? 4 : 0), 1);
    return cursor_has_more(&name) && name.at &&
           memchr(name.at, 0, MIN(name.end - name.at, LONGEST_SYMBOL));
}

void golang_read(struct builder *builder, Elf *elf, const struct arch *arch, bool names,
                 GArray *switches)
{
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct go_function));
    struct elf_section text;
    struct go_table table;

    if (!section_find(elf, ".text", &text) || !table_open(elf, arch, &table))
        return;
    /* Each entry is a function's start and where its details are. One more start ends the last. */
    struct cursor entries = table_at(&table, table.entries);
    uint64_t start = cursor_unsigned(&entries, table.field);

    for (uint64_t i = 0, end; i < table.functions && !entries.failed; i++, start = end) {
        const uint64_t place = cursor_unsigned(&entries, table.field);

        end = cursor_unsigned(&entries, table.field);
        struct go_function function = {.range = {table.text + start, end - start, 0},
                                       .code = section_bytes(&text)};

        if (entries.failed || end <= start || !function_read(&table, place, &function))
            continue;
        cursor_take(&function.code, function.range.address - text.header.sh_addr);
        function.code = cursor_part(&function.code, function.range.size);
        g_array_append_val(functions, function);
        builder_add_entry(builder, function.range.address);
        if (names)
            builder_add_symbol(builder, function.range.address, function.range.size, function.name,
                               BINDING_LOCAL);
    }
    go_rules_add(builder_rules(builder), arch, functions, switches);
}
