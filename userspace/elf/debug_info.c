#include "elf/debug_info.h"

#include "elf/binary.h"
#include "elf/lines.h"
#include "elf/sections.h"

#include <elfutils/libdwelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

static GVariant *locations_make(const struct debug_lookup *lookup, struct image file, Elf *elf,
                                Dwarf *dwarf)
{
    g_autoptr(builder_t) builder = builder_new();
    g_autofree uint64_t *addresses = g_new(uint64_t, lookup->count);
    g_autofree Dwarf_Die *units = g_new0(Dwarf_Die, lookup->count);
    struct elf_section text = {0};
    GVariantBuilder locations;

    if (lookup->from_text)
        section_find(elf, ".text", &text);
    for (size_t i = 0; i < lookup->count; i++)
        addresses[i] = text.header.sh_addr + lookup->addresses[i];
    if (dwarf)
        lines_find_units(dwarf, addresses, lookup->count, units);
    binary_read(builder, file, (struct image){0});
    g_autoptr(GBytes) bytes = builder_finish(builder, 0);
    struct index *index = index_open(bytes, 0);

    g_variant_builder_init(&locations, G_VARIANT_TYPE("a" LOCATION_TYPE));
    for (size_t i = 0; i < lookup->count; i++) {
        const struct symbol *symbol = index_lookup(index, SECTION_SYMBOLS, addresses[i]);

        g_variant_builder_add(&locations, "(@s@a(ssu))",
                              text_variant(symbol ? index_name(index, symbol->name) : NULL),
                              lines_at(&units[i], addresses[i]));
    }
    index_close(index);
    return g_variant_builder_end(&locations);
}

static Dwarf *dwarf_of(Elf *elf)
{
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

GVariant *debug_info_read(const struct debug_lookup *lookup, struct image file,
                          struct image supplement)
{
    g_autoptr(Elf) elf = image_parse(file);
    g_autoptr(Elf) other = image_parse(supplement);
    g_autofree char *build_id = build_id_of(elf);
    const bool wanted = elf && !g_strcmp0(build_id, lookup->build_id);
    g_autoptr(Dwarf) shared = dwarf_of(other);
    g_autoptr(Dwarf) dwarf = wanted && lookup->lines ? dwarf_of(elf) : NULL;
    const char *link = NULL;
    const void *id = NULL;
    const ssize_t length = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id) : 0;
    g_autofree char *link_id = build_id_text(id, length);
    struct elf_section section;

    if (dwarf && shared)
        dwarf_setalt(dwarf, shared);
    return g_variant_new("(s@ssb@a" LOCATION_TYPE ")", build_id, text_variant(link), link_id,
                         wanted && section_find(elf, ".debug_line", &section),
                         wanted ? locations_make(lookup, file, elf, dwarf)
                                : g_variant_new_array(G_VARIANT_TYPE(LOCATION_TYPE), NULL, 0));
}
