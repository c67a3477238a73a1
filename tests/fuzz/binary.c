/* An ELF file, and the same bytes as an .eh_frame section. Whatever they are, an index comes out.
 */
#include "elf/binary.h"
#include "elf/eh_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(builder_t) builder = builder_new();
    g_autofree void *image = g_memdup2(data, size);

    binary_read(builder, (struct image){image, size});
    builder_add_segment(builder, (struct segment){.size = UINT32_MAX}, NULL);
    eh_frame_read(builder, data, size, 1 << 20, true);
    g_autoptr(GBytes) bytes = builder_finish(builder, 1);
    struct index *index = index_open(bytes, 1);
    g_assert(index);
    index_close(index);
    return 0;
}
