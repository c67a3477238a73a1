/* A JIT map. Whatever it holds, an index comes out. */
#include "elf/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(builder_t) builder = builder_new();

    perf_map_read(builder, (struct image){data, size});
    g_autoptr(GBytes) bytes = builder_finish(builder, 1);
    struct index *index = index_open(bytes, 1);

    g_assert(index);
    index_close(index);
    return 0;
}
