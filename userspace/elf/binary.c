#include "elf/binary.h"
#include "base/memory.h"
#include "base/units.h"
#include "elf/golang.h"
#include "elf/plt.h"
#include "elf/runtimes/runtime.h"
#include "elf/sections.h"
#include "elf/unwind/derive.h"
#include "elf/unwind/eh_frame.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#define LARGEST_MINI_DEBUG_INFO (256 * MIB)

static void segments_read(struct builder *builder, Elf *elf)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            builder_add_segment(
                builder, (struct segment){header.p_vaddr, header.p_filesz, header.p_offset, 0},
                NULL);
}

/* Assembly's functions are often mere labels. Those that start with $ only tell code from data. */
static bool symbol_is_code(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    const int type = GELF_ST_TYPE(symbol->st_info);
    GElf_Shdr section;

    if (!name || symbol->st_shndx == SHN_UNDEF)
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && *name != '$' &&
            gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
            (section.sh_flags & SHF_EXECINSTR));
}

static void symbols_read(struct builder *builder, Elf *elf, const char *table)
{
    struct elf_section section;
    GElf_Sym symbol;

    if (!section_find(elf, table, &section))
        return;
    for (int i = 0; gelf_getsym(section.data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, section.header.sh_link, symbol.st_name);
        const bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;

        if (!symbol_is_code(elf, &symbol, name))
            continue;
        g_autofree char *unversioned = g_strndup(name, MIN(strcspn(name, "@"), LONGEST_SYMBOL));
        builder_add_symbol(builder, symbol.st_value, symbol.st_size, unversioned,
                           is_local ? BINDING_LOCAL : BINDING_EXPORTED);
        /* A function's cold part has a symbol too, and starts with the frame already made. */
        if ((!is_local || GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE) && !strstr(name, ".cold"))
            builder_add_entry(builder, symbol.st_value);
    }
}

/* Fedora and its kin keep the local symbols in a compressed ELF file inside the stripped one. */
static void mini_debug_info_read(struct builder *builder, Elf *elf)
{
    struct elf_section section;
    g_autofree uint8_t *inner = NULL;
    lzma_ret result = LZMA_BUF_ERROR;
    size_t size = 0;

    if (!section_find(elf, ".gnu_debugdata", &section))
        return;
    for (size_t room = MIB; result == LZMA_BUF_ERROR && room <= LARGEST_MINI_DEBUG_INFO;
         room *= 4) {
        uint64_t memory_limit = LARGEST_MINI_DEBUG_INFO;
        size_t read = 0;

        g_free(inner);
        inner = g_malloc(room);
        result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, section.data->d_buf, &read,
                                           section.data->d_size, inner, &size, room);
    }
    if (result == LZMA_MEM_ERROR)
        memory_exhausted();
    if (result != LZMA_OK)
        return;
    g_autoptr(Elf) symbols = image_parse((struct image){inner, size});
    if (symbols)
        symbols_read(builder, symbols, ".symtab");
}

static const struct arch *arch_of_file(Elf *elf)
{
    const Elf64_Ehdr *header = elf ? elf64_getehdr(elf) : NULL;

    return header ? arch_of(header->e_machine) : NULL;
}

/* Code that was built with -g but without unwind tables has its rules there. */
static void debug_frame_read(struct builder *builder, Elf *elf, Elf *debug)
{
    struct elf_section text, section;

    if (!section_find(elf, ".text", &text) || !section_find(debug, ".debug_frame", &section))
        return;
    g_autoptr(GArray) gaps =
        rule_table_gaps(builder_rules(builder), text.header.sh_addr, text.header.sh_size);
    g_autoptr(GBytes) bytes = section_expanded(&section);

    if (g_bytes_get_size(bytes))
        eh_frame_read_debug(builder, arch_of_file(elf),
                            (struct image){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)},
                            gaps);
}

/* However they overlap, all of them together take no more than `*budget` bytes. */
static void code_range_add(GArray *ranges, struct image image, struct segment place, size_t *budget)
{
    struct cursor file = cursor_over(image.memory, image.size);

    cursor_take(&file, place.offset);
    const struct code_range range = {cursor_part(&file, place.size), place.address};

    if (!range.bytes.failed && place.size <= *budget) {
        *budget -= place.size;
        g_array_append_val(ranges, range);
    }
}

/* Sections tell code from the constants in its segment, if the file still has any. */
static GArray *code_ranges(Elf *elf, struct image image)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    size_t budget = image.size;
    GElf_Shdr section;
    GElf_Phdr segment;

    for (Elf_Scn *each = NULL; gelf_getshdr(each = elf_nextscn(elf, each), &section);)
        if (section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_EXECINSTR))
            code_range_add(ranges, image,
                           (struct segment){section.sh_addr, section.sh_size, section.sh_offset, 0},
                           &budget);
    for (int i = 0; !ranges->len && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            code_range_add(ranges, image,
                           (struct segment){segment.p_vaddr, segment.p_filesz, segment.p_offset, 0},
                           &budget);
    return ranges;
}

void binary_read(struct builder *builder, struct image image, struct image debug_image)
{
    g_autoptr(Elf) elf = image_parse(image);
    g_autoptr(Elf) debug = image_parse(debug_image);
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(struct stack_switch));
    const struct arch *arch = arch_of_file(elf);
    struct elf_section section;

    if (!elf) {
        rule_table_add_segment(builder_rules(builder), (struct segment){0});
        rule_table_add(builder_rules(builder), 0, (struct unwind_rule){.kind = RULE_NOT_ELF});
        return;
    }
    g_autofree char *build_id = build_id_of(elf);

    builder_set_build_id(builder, build_id);
    segments_read(builder, elf);
    symbols_read(builder, elf, ".symtab");
    symbols_read(builder, elf, ".dynsym");
    symbols_read(builder, debug, ".symtab");
    mini_debug_info_read(builder, elf);
    if (section_find(elf, ".eh_frame", &section))
        eh_frame_read(builder, arch, (struct image){section.data->d_buf, section.data->d_size},
                      section.header.sh_addr);
    if (!arch)
        return;
    builder_add_entry(builder, elf64_getehdr(elf)->e_entry);
    plt_read(builder, elf, arch);
    golang_read(builder, elf, arch, !section_find(elf, ".symtab", &section), switches);
    if (!switches->len) /* Go's says nothing of how it changes stacks */
        debug_frame_read(builder, elf, debug ? debug : elf);
    const struct runtime runtime = runtime_read(builder, elf, image, arch);
    g_autoptr(GArray) code = code_ranges(elf, image);

    builder_set_runtime(builder, &runtime);
    derive_rules(builder, arch, code, switches);
}

void binary_read_runtime(struct image image, struct runtime *runtime)
{
    g_autoptr(Elf) elf = image_parse(image);
    g_autoptr(builder_t) builder = builder_new();
    const struct arch *arch = arch_of_file(elf);

    *runtime = arch ? runtime_read(builder, elf, image, arch) : (struct runtime){0};
}

void binary_read_debug_link(struct image image, struct debug_link *debug_link)
{
    g_autoptr(Elf) elf = image_parse(image);
    struct elf_section symbols;
    GElf_Word checksum;

    *debug_link = (struct debug_link){0};
    /* With symbols of its own, it may still have left .debug_frame in a file that it links to. */
    if (!elf ||
        (section_find(elf, ".symtab", &symbols) && !dwelf_elf_gnu_debuglink(elf, &checksum)))
        return;
    g_autofree char *build_id = build_id_of(elf);
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    g_strlcpy(debug_link->build_id, build_id, sizeof(debug_link->build_id));
    g_strlcpy(debug_link->link, link ? link : "", sizeof(debug_link->link));
}

bool binary_owns_debug_file(struct image image, struct image debug)
{
    g_autoptr(Elf) elf = image_parse(image);
    g_autoptr(Elf) symbols = image_parse(debug);
    struct elf_section section;
    GElf_Word checksum;

    if (!elf || !symbols || !section_find(symbols, ".symtab", &section))
        return false;
    g_autofree char *ours = build_id_of(elf);
    g_autofree char *theirs = build_id_of(symbols);
    return *ours ? g_str_equal(ours, theirs)
                 : dwelf_elf_gnu_debuglink(elf, &checksum) &&
                       checksum == crc32_z(0, debug.memory, debug.size);
}
