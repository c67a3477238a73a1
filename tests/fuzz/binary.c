/* An ELF file, and the same bytes as .eh_frame and as code. Whatever they are, an index comes out.
 */
#include "elf/binary.h"
#include "elf/unwind/derive.h"
#include "elf/unwind/eh_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(builder_t) builder = builder_new();
    g_autofree void *image = g_memdup2(data, size);

    binary_read(builder, (struct image){image, size}, (struct image){0});
    builder_add_segment(builder, (struct segment){.size = UINT32_MAX}, NULL);
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(struct stack_switch));
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    const struct arch *arch = size % 2 ? &arch_x86 : &arch_arm64;

    eh_frame_read(builder, arch, (struct image){data, size}, 1 << 20);
    g_array_append_vals(code, &(struct code_range){cursor_over(data, size), 1 << 30}, 1);
    derive_rules(builder, arch, code, switches);
    g_autoptr(GBytes) bytes = builder_finish(builder, 1);
    struct index *index = index_open(bytes, 1);
    g_assert(index);
    index_close(index);
    return 0;
}
