/* Maps the memory of a BPF map into this process. Children do not inherit it. */
#pragma once

#include <stddef.h>

/* `offset` need not be a page's. Returns NULL with errno set. */
void *map_memory_open(int map, size_t offset, size_t size, int protection);

/* `memory` may be NULL. */
void map_memory_close(void *memory, size_t size);
