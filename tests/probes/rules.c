/* rules FILE: prints its unwind rows as "address kind base offset return-address fp saved". */
#include "elf/binary.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    GMappedFile *file = g_mapped_file_new(argv[argc - 1], FALSE, NULL);
    struct builder *builder = builder_new();

    binary_read(builder,
                (struct image){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)},
                (struct image){0});
    const struct index *index = index_open(builder_finish(builder, 1), 1);
    const struct unwind_row *rows = index->sections[SECTION_UNWIND_ROWS];
    const struct unwind_rule *rules = index->sections[SECTION_RULES];
    for (size_t i = 0; i < index->header->bytes[SECTION_UNWIND_ROWS] / sizeof(*rows); i++) {
        const struct segment *segment = index_segment_at_offset(index, rows[i].offset);
        const struct unwind_rule *rule = &rules[rows[i].rule];

        if (segment)
            printf("%" PRIu64 " %u %u %d %d %d %u\n",
                   rows[i].offset - segment->offset + segment->address, rule->kind, rule->base,
                   rule->offset, rule->return_address, rule->fp, rule->saved);
    }
    return 0;
}
