#include "elf/golang.h"
#include "elf/cursor.h"
#include "elf/sections.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define WORD 8
/* The runtime's module data starts with pointers to the table and to its names; this is `text`. */
#define MODULE_TEXT_WORD 22

struct go_table {
    const uint8_t *data;
    size_t size;
    uint64_t address;
    uint64_t functions, text, names, entries, details;
    size_t
        field; /* the size of an entry's fields: from 1.18 they are offsets, before it addresses */
};

static struct cursor table_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = cursor_over(table->data, table->size);

    cursor_take(&cursor, offset);
    return cursor;
}

/*
 * From 1.26 the table no longer says where Go's code starts. With cgo that is not where .text
 * does, so ask the module data, which is known by its first two words.
 */
static uint64_t text_find(Elf *elf, const struct go_table *table)
{
    static const char *const cgroup_ids[] = {".go.module", ".noptrdata"};
    struct elf_section section;

    for (size_t i = 0; i < G_N_ELEMENTS(cgroup_ids); i++) {
        if (!section_find(elf, cgroup_ids[i], &section))
            continue;
        for (struct cursor each = cursor_over(section.data->d_buf, section.data->d_size);
             cursor_has_more(&each);) {
            if (cursor_unsigned(&each, WORD) != table->address)
                continue;
            struct cursor module = each;
            if (cursor_unsigned(&module, WORD) == table->address + table->names &&
                cursor_take(&module, (MODULE_TEXT_WORD - 2) * WORD))
                return cursor_unsigned(&module, WORD);
        }
    }
    return 0;
}

static bool table_open(Elf *elf, struct go_table *table)
{
    struct elf_section section;

    if (!section_find(elf, ".gopclntab", &section) &&
        !section_find(elf, ".data.rel.ro.gopclntab", &section))
        return false;
    *table = (struct go_table){.data = section.data->d_buf,
                               .size = section.data->d_size,
                               .address = section.header.sh_addr};
    struct cursor header = table_at(table, 0);
    const uint64_t magic = cursor_unsigned(&header, 4);
    const bool relative = magic == MAGIC_1_18 || magic == MAGIC_1_20;

    cursor_take(&header, 3);
    if (cursor_unsigned(&header, 1) != WORD)
        return false;
    table->functions = cursor_unsigned(&header, WORD);
    table->field = relative ? 4 : WORD;
    if (magic == MAGIC_1_2) {
        table->entries = 2 * WORD;
        return true;
    }
    cursor_take(&header, WORD); /* how many files */
    table->text = relative ? cursor_unsigned(&header, WORD) : 0;
    table->names = cursor_unsigned(&header, WORD);
    cursor_take(&header, 3 * WORD); /* the tables of units, files and lines */
    table->entries = table->details = cursor_unsigned(&header, WORD);
    if (relative && !table->text)
        table->text = text_find(elf, table);
    return !header.failed && (table->text || magic == MAGIC_1_16);
}

void golang_read(struct builder *builder, Elf *elf)
{
    struct go_table table;

    if (!table_open(elf, &table))
        return;
    /* Each entry is a function's start and where its details are. One more start ends the last. */
    struct cursor entries = table_at(&table, table.entries);
    uint64_t start = cursor_unsigned(&entries, table.field);

    for (uint64_t i = 0; i < table.functions && !entries.failed; i++) {
        const uint64_t place = table.details + cursor_unsigned(&entries, table.field);
        struct cursor details = table_at(&table, place + table.field);
        const uint64_t end = cursor_unsigned(&entries, table.field);
        const struct cursor text = table_at(&table, table.names + cursor_unsigned(&details, 4));

        if (!entries.failed && !details.failed && !text.failed && end > start) {
            g_autofree char *name =
                g_strndup((const char *)text.at,
                          strnlen((const char *)text.at, MIN(text.end - text.at, LONGEST_NAME)));

            builder_add_symbol(builder, table.text + start, end - start, name, BINDING_LOCAL);
        }
        start = end;
    }
}
