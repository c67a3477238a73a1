/* instructions FILE: prints the address of each instruction of its .text. */
#include "elf/sections.h"
#include "elf/unwind/arch.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    GMappedFile *file = g_mapped_file_new(argv[argc - 1], FALSE, NULL);
    Elf *elf = image_parse(
        (struct image){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)});
    const struct arch *arch = arch_of(elf64_getehdr(elf)->e_machine);
    struct elf_section text;

    if (!arch || !section_find(elf, ".text", &text))
        return 1;
    uint64_t address = text.header.sh_addr;

    for (struct cursor code = section_bytes(&text); cursor_has_more(&code);) {
        const uint32_t length = arch->decode(code, address).length;

        printf("%" PRIu64 "\n", address);
        cursor_take(&code, length);
        address += length;
    }
    return 0;
}
