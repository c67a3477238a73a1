/* Finds an ELF file's sections by name. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

struct elf_section {
    GElf_Shdr header;
    Elf_Data *data;
};

/* Returns false if there is none with content. */
static inline bool section_find(Elf *elf, const char *name, struct elf_section *out)
{
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &out->header) &&
            !g_strcmp0(elf_strptr(elf, names, out->header.sh_name), name)) {
            out->data = elf_getdata(section, NULL);
            return out->data && out->data->d_buf;
        }
    }
    return false;
}
