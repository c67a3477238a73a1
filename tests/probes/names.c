/* names FILE ADDRESS...: prints the symbol at each hexadecimal address. */
#include "elf/binary.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    GMappedFile *file = g_mapped_file_new(argv[1], FALSE, NULL);
    struct builder *builder = builder_new();

    binary_read(builder,
                (struct image){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)},
                (struct image){0});
    const struct index *index = index_open(builder_finish(builder, 1), 1);
    for (int i = 2; i < argc; i++) {
        const struct symbol *symbol =
            index_lookup(index, SECTION_SYMBOLS, g_ascii_strtoull(argv[i], NULL, 16));

        puts(symbol ? index_name(index, symbol->name) : "-");
    }
    return 0;
}
