#include "elf/sections.h"

#include <elfutils/libdwelf.h>

Elf *image_parse(struct image image)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_memory((char *)image.memory, image.size);

    return elf_kind(elf) == ELF_K_ELF ? g_steal_pointer(&elf) : NULL;
}

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) &&
            !g_strcmp0(elf_strptr(elf, names, header->sh_name), name))
            return section;
    return NULL;
}

bool section_find(Elf *elf, const char *name, struct elf_section *out)
{
    out->data = elf_getdata(section_named(elf, name, &out->header), NULL);
    return out->data && out->data->d_buf;
}

bool section_find_expanded(Elf *elf, const char *name, struct elf_section *out)
{
    Elf_Scn *section = section_named(elf, name, &out->header);

    if (section && (out->header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
        return false;
    return section_find(elf, name, out);
}

char *build_id_text(const uint8_t *id, ssize_t length)
{
    GString *hex = g_string_new(NULL);

    for (ssize_t i = 0; i < MIN(length, LONGEST_BUILD_ID); i++)
        g_string_append_printf(hex, "%02x", id[i]);
    return g_string_free(hex, FALSE);
}

char *build_id_of(Elf *elf)
{
    const void *id = NULL;
    const ssize_t length = dwelf_elf_gnu_build_id(elf, &id);

    return build_id_text(id, length);
}
