/* Opens an ELF file, and finds its sections and its build ID. */
#pragma once

#include "elf/cursor.h"
#include "elf/image.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* NULL unless it is ELF. */
Elf *image_parse(struct image image);

struct elf_section {
    GElf_Shdr header;
    Elf_Data *data;
};

/* Returns false if there is none with content. The header is right if there is one without. */
bool section_find(Elf *elf, const char *name, struct elf_section *out);

/* The content of one that may be compressed; empty if that is damaged, or over 256 MiB. */
GBytes *section_expanded(const struct elf_section *section);

static inline struct cursor section_bytes(const struct elf_section *section)
{
    return cursor_over(section->data->d_buf, section->data->d_size);
}

/* In hex, and empty if there is none. The caller frees them. */
char *build_id_of(Elf *elf);
char *build_id_text(const uint8_t *id, ssize_t length);
