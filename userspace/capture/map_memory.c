#include "capture/map_memory.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void *map_memory_open(int map, size_t offset, size_t size, int protection)
{
    const size_t lead = offset % getpagesize();
    char *memory = mmap(NULL, lead + size, protection, MAP_SHARED, map, (off_t)(offset - lead));

    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, lead + size, MADV_DONTFORK);
    return memory + lead;
}

void map_memory_close(void *memory, size_t size)
{
    const size_t lead = (uintptr_t)memory % getpagesize();

    if (memory)
        munmap((char *)memory - lead, lead + size);
}
