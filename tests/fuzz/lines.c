/* A debug file, asked about its own code. */
#include "elf/debug_info.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint32_t addresses[] = {0, 0x10, 0x110, 0x120, 0x130};
    g_autofree void *image = g_memdup2(data, size);
    const struct debug_lookup lookup = {.build_id = "",
                                        .addresses = addresses,
                                        .count = G_N_ELEMENTS(addresses),
                                        .lines = true,
                                        .from_text = true};

    g_variant_unref(g_variant_ref_sink(
        debug_info_read(&lookup, (struct image){image, size}, (struct image){0})));
    return 0;
}
