#include "symbols/binary.h"
#include "symbols/eh_frame.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

static void segments_read(struct builder *builder, Elf *elf)
{
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            builder_add_segment(
                builder, (struct segment){header.p_vaddr, header.p_filesz, header.p_offset, 0},
                NULL);
}

static void symbols_read(struct builder *builder, Elf *elf, Elf_Data *data, size_t names)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, names, symbol.st_name);

        if (name && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
            builder_add_symbol(builder, symbol.st_value, symbol.st_size, name,
                               GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? BINDING_LOCAL
                                                                         : BINDING_EXPORTED);
    }
}

static void sections_read(struct builder *builder, Elf *elf)
{
    const Elf64_Ehdr *file = elf64_getehdr(elf);
    const bool native = file && file->e_machine == EM_X86_64;
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        const bool symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        const bool frames = !g_strcmp0(elf_strptr(elf, names, header.sh_name), ".eh_frame");
        Elf_Data *data = symbols || frames ? elf_getdata(section, NULL) : NULL;

        if (data && data->d_buf && symbols)
            symbols_read(builder, elf, data, header.sh_link);
        else if (data && data->d_buf)
            eh_frame_read(builder, data->d_buf, data->d_size, header.sh_addr, native);
    }
}

void binary_read(struct builder *builder, const void *image, size_t size)
{
    const void *build_id;

    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)image, size);
    if (elf_kind(elf) == ELF_K_ELF) {
        const ssize_t length = dwelf_elf_gnu_build_id(elf, &build_id);

        if (length > 0)
            builder_set_build_id(builder, build_id, length);
        segments_read(builder, elf);
        sections_read(builder, elf);
    }
    elf_end(elf);
}
