#include "elf/binary.h"
#include "base/memory.h"
#include "base/units.h"
#include "elf/eh_frame.h"
#include "elf/gaps.h"
#include "elf/golang.h"
#include "elf/plt.h"
#include "elf/runtimes/runtime.h"
#include "elf/sections.h"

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

static void symbols_read(struct builder *builder, Elf *elf, const char *table)
{
    struct elf_section section;
    GElf_Sym symbol;

    if (!section_find(elf, table, &section))
        return;
    for (int i = 0; gelf_getsym(section.data, i, &symbol); i++) {
        const int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, section.header.sh_link, symbol.st_name);

        if (!name || symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        g_autofree char *unversioned = g_strndup(name, MIN(strcspn(name, "@"), LONGEST_NAME));
        builder_add_symbol(builder, symbol.st_value, symbol.st_size, unversioned,
                           GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? BINDING_LOCAL
                                                                     : BINDING_EXPORTED);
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

void binary_read(struct builder *builder, struct image image)
{
    g_autoptr(Elf) elf = image_parse(image);
    struct elf_section section;

    if (!elf)
        return;
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    const bool x86 = header && header->e_machine == EM_X86_64;
    g_autofree char *build_id = build_id_of(elf);

    builder_set_build_id(builder, build_id);
    segments_read(builder, elf);
    symbols_read(builder, elf, ".symtab");
    symbols_read(builder, elf, ".dynsym");
    mini_debug_info_read(builder, elf);
    if (section_find(elf, ".eh_frame", &section))
        eh_frame_read(builder, section.data->d_buf, section.data->d_size, section.header.sh_addr,
                      x86);
    if (x86) {
        plt_read(builder, elf);
        gaps_mark_unsure(builder, elf);
        const struct runtime runtime = runtime_read(builder, elf, image);

        builder_set_runtime(builder, &runtime);
    }
    if (header && !section_find(elf, ".symtab", &section))
        golang_read(builder, elf);
}

void binary_read_runtime(struct image image, struct runtime *runtime)
{
    g_autoptr(Elf) elf = image_parse(image);
    g_autoptr(builder_t) builder = builder_new();
    const Elf64_Ehdr *header = elf ? elf64_getehdr(elf) : NULL;

    *runtime = header ? runtime_read(builder, elf, image) : (struct runtime){0};
    runtime->supported &= header && header->e_machine == EM_X86_64;
}

void binary_read_debug_link(struct image image, struct debug_link *debug_link)
{
    g_autoptr(Elf) elf = image_parse(image);
    struct elf_section symbols;
    GElf_Word checksum;

    *debug_link = (struct debug_link){0};
    if (!elf || section_find(elf, ".symtab", &symbols))
        return;
    g_autofree char *build_id = build_id_of(elf);
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    g_strlcpy(debug_link->build_id, build_id, sizeof(debug_link->build_id));
    g_strlcpy(debug_link->link, link ? link : "", sizeof(debug_link->link));
}

bool binary_read_debug(struct builder *builder, struct image image, struct image debug)
{
    g_autoptr(Elf) elf = image_parse(image);
    g_autoptr(Elf) symbols = image_parse(debug);
    struct elf_section section;
    GElf_Word checksum;

    if (!elf || !symbols || !section_find(symbols, ".symtab", &section))
        return false;
    g_autofree char *ours = build_id_of(elf);
    g_autofree char *theirs = build_id_of(symbols);
    const bool belongs = *ours ? g_str_equal(ours, theirs)
                               : dwelf_elf_gnu_debuglink(elf, &checksum) &&
                                     checksum == crc32_z(0, debug.memory, debug.size);
    if (belongs)
        symbols_read(builder, symbols, ".symtab");
    return belongs;
}
