/* The one hash behind stack IDs, row slots, file IDs and cgroup paths. */
#pragma once

#include <linux/types.h>

#define HASH_SEED 0x243f6a8885a308d3ULL

/* Folds one word into a hash. For a fixed word it is a bijection, so no earlier input is lost. */
static inline __u64 hash_mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL;
    return hash ^ (hash >> 29);
}

/* How many slots an open-addressed table tries before it counts as full. */
#define HASH_PROBES 32

/* The slot that `hash` tries on its given attempt, in a table of any size. */
static inline __u32 hash_slot(__u64 hash, __u32 attempt, __u32 slots)
{
    return ((hash_mix(hash, attempt) >> 32) * slots) >> 32;
}

/* A name is hashed in pieces of this size. The last is padded with zeros, and may be only those. */
#define HASH_PIECE_BYTES 32
union hash_piece {
    char text[HASH_PIECE_BYTES + 8];
    __u64 words[HASH_PIECE_BYTES / 8];
};

static inline __u64 hash_piece(__u64 hash, const union hash_piece *piece)
{
    for (int i = 0; i < HASH_PIECE_BYTES / 8; i++)
        hash = hash_mix(hash, piece->words[i]);
    return hash;
}

#ifndef __bpf__
#include <string.h>

static inline __u64 name_hash(__u64 hash, const char *name)
{
    for (size_t length = HASH_PIECE_BYTES; length == HASH_PIECE_BYTES; name += length) {
        union hash_piece piece = {{0}};

        length = strnlen(name, HASH_PIECE_BYTES);
        memcpy(piece.text, name, length);
        hash = hash_piece(hash, &piece);
    }
    return hash;
}
#endif
