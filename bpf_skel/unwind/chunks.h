/* The memory that all files' unwind tables are in; see include/rules.h. */
#pragma once

#include "globals.h"
#include "rules.h"

struct chunk_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct unwind_chunk));
};

struct chunks_map {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, CHUNKS);
    __type(key, __u32);
    __array(values, struct chunk_map);
} chunks SEC(".maps") __weak;

static __always_inline const union unwind_word *chunks_word(__u32 index)
{
    void *map = map_at(chunks, index / CHUNK_WORDS);
    __u32 zero = 0;
    const struct unwind_chunk *chunk = map ? bpf_map_lookup_elem(map, &zero) : NULL;

    return chunk ? &chunk->words[index % CHUNK_WORDS] : NULL;
}
