#include "elf/lines.h"
#include "elf/image.h"

#include "elf/builder.h"

#include <dwarf.h>

#define DEEPEST_NESTING 256

struct search {
    uint64_t address;
    Dwarf_Die functions[DEEPEST_INLINING]; /* outermost first */
    int count;
};

GVariant *text_variant(const char *text)
{
    return g_variant_new_take_string(
        text ? g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_NAME)) : g_strdup(""));
}

static size_t first_at_or_after(const uint64_t *addresses, size_t count, uint64_t address)
{
    size_t low = 0;

    while (low < count) {
        const size_t middle = low + (count - low) / 2;

        if (addresses[middle] < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Not dwarf_addrdie, which needs the .debug_aranges that clang leaves out. */
void lines_find_units(Dwarf *dwarf, const uint64_t *addresses, size_t count, Dwarf_Die *units)
{
    Dwarf_Addr base, start, end;
    Dwarf_Die unit;

    for (Dwarf_CU *each = NULL; !dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL);)
        for (ptrdiff_t at = 0;
             unit.addr && (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
            /* Code that the linker dropped is left at address 0. */
            for (size_t i = first_at_or_after(addresses, count, start);
                 start && i < count && addresses[i] < end; i++)
                units[i] = unit;
}

/* Returns whether something among the children holds the address. */
static bool scopes_search(struct search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;

    if (depth > DEEPEST_NESTING || dwarf_child(parent, &child))
        return false;
    do {
        const int tag = dwarf_tag(&child);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if ((is_function || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, search->address) > 0) {
            if (is_function && search->count < DEEPEST_INLINING)
                search->functions[search->count++] = child;
            scopes_search(search, &child, depth + 1);
            return true;
        }
        /* Rust nests functions in their modules and types, and g++ lambdas in their functions. */
        if (tag != DW_TAG_inlined_subroutine && scopes_search(search, &child, depth + 1))
            return true;
    } while (!dwarf_siblingof(&child, &child));
    return false;
}

static GVariant *function_variant(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    g_autofree char *plain = linked && *linked == '_' ? name_of_symbol(linked) : NULL;

    return text_variant(plain ? plain : dwarf_diename(function));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static GVariant *source_variant(Dwarf_Die *unit, const char *source)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *whole = source && directory && *directory == '/'
                                 ? g_canonicalize_filename(source, directory)
                                 : NULL;

    return text_variant(whole ? whole : source);
}

GVariant *lines_at(Dwarf_Die *unit, uint64_t address)
{
    struct search search = {.address = address};
    Dwarf_Line *row = unit->addr ? dwarf_getsrc_die(unit, address) : NULL;
    const char *source = dwarf_linesrc(row, NULL, NULL);
    Dwarf_Files *sources = NULL;
    GVariantBuilder places;
    int line = 0;

    g_variant_builder_init(&places, G_VARIANT_TYPE("a(ssu)"));
    if (!row)
        return g_variant_builder_end(&places);
    dwarf_lineno(row, &line);
    dwarf_getsrcfiles(unit, &sources, NULL);
    scopes_search(&search, unit, 0);
    for (int i = search.count - 1; i > 0; i--) {
        g_variant_builder_add(&places, "(@s@su)", function_variant(&search.functions[i]),
                              source_variant(unit, source), line);
        source =
            dwarf_filesrc(sources, number_of(&search.functions[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&search.functions[i], DW_AT_call_line);
    }
    g_variant_builder_add(&places, "(@s@su)",
                          search.count ? function_variant(search.functions) : text_variant(NULL),
                          source_variant(unit, source), line);
    return g_variant_builder_end(&places);
}
