#include "elf/sections.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>
#include <zstd.h>

#define LARGEST_EXPANDED (256 << 20)

Elf *image_parse(struct image image)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_memory((char *)image.memory, image.size);

    return elf_kind(elf) == ELF_K_ELF ? g_steal_pointer(&elf) : NULL;
}

bool section_find(Elf *elf, const char *name, struct elf_section *out)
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

/* Not elf_compress, which writes to the file's own headers. */
GBytes *section_expanded(const struct elf_section *section)
{
    struct cursor bytes = section_bytes(section);

    if (!(section->header.sh_flags & SHF_COMPRESSED))
        return g_bytes_new_static(bytes.at, bytes.end - bytes.at);
    const uint32_t method = cursor_unsigned(&bytes, sizeof(uint64_t));
    uLongf size = cursor_unsigned(&bytes, sizeof(uint64_t));

    if (!cursor_take(&bytes, sizeof(uint64_t)) || size > LARGEST_EXPANDED)
        return g_bytes_new(NULL, 0);
    uint8_t *plain = g_malloc(size);
    const size_t length = bytes.end - bytes.at;
    const bool is_whole = method == ELFCOMPRESS_ZLIB
                              ? uncompress(plain, &size, bytes.at, length) == Z_OK
                              : ZSTD_decompress(plain, size, bytes.at, length) == size;

    return g_bytes_new_take(plain, is_whole ? size : 0);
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
