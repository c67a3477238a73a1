/*
 * Hashing. What other users can choose, such as names and stacks, is hashed under a key that is
 * random for each capture, so that they cannot make two things collide.
 */
#pragma once

#include <linux/types.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL /* its multiples spread evenly */
#define HASH_SEED 0x243f6a8885a308d3ULL

struct hash_key {
    __u64 seed;       /* where each hash starts */
    __u64 multiplier; /* odd */
};

/* For hashes that must be the same in every run. */
#define HASH_FIXED_KEY ((const struct hash_key){HASH_SEED, 0xd6e8feb86659fd93ULL})

/*
 * Folds one word into a hash. For a fixed word it is a bijection, so no earlier input is lost.
 * With only the seed secret, the next word could cancel a difference in this one's top bit.
 */
static inline __u64 hash_keyed(struct hash_key key, __u64 hash, __u64 word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    hash = (hash ^ (hash >> 32)) * key.multiplier;
    return hash ^ (hash >> 29);
}

static inline __u64 hash_mix(__u64 hash, __u64 word)
{
    return hash_keyed(HASH_FIXED_KEY, hash, word);
}

/* For IDs that outlast a capture, and so have no key: it cannot be run backwards from a result. */
static inline __u64 hash_one_way(__u64 hash, __u64 word)
{
    return hash_mix(hash, word) + hash + word;
}

/* How many slots an open-addressed table tries before it counts as full. */
#define HASH_PROBES 32

/* The slot that `id` tries on its given attempt, in a table of any size. */
static inline __u32 hash_slot(struct hash_key key, __u64 id, __u32 attempt, __u32 slots)
{
    return ((hash_keyed(key, key.seed + attempt * HASH_SEED, id) >> 32) * slots) >> 32;
}

/* A name is hashed in pieces of this size. The last is padded with zeros, and may be only those. */
#define HASH_PIECE_BYTES 32
union hash_piece {
    char text[HASH_PIECE_BYTES + 8];
    __u64 words[HASH_PIECE_BYTES / 8];
};

static inline __u64 hash_piece(struct hash_key key, __u64 hash, const union hash_piece *piece)
{
    for (int i = 0; i < HASH_PIECE_BYTES / 8; i++)
        hash = hash_keyed(key, hash, piece->words[i]);
    return hash;
}

#ifndef __bpf__
#include <string.h>

static inline __u64 hash_name(struct hash_key key, __u64 hash, const char *name)
{
    for (size_t length = HASH_PIECE_BYTES; length == HASH_PIECE_BYTES; name += length) {
        union hash_piece piece = {{0}};

        length = strnlen(name, HASH_PIECE_BYTES);
        memcpy(piece.text, name, length);
        hash = hash_piece(key, hash, &piece);
    }
    return hash;
}

static inline __u64 name_hash(__u64 hash, const char *name)
{
    return hash_name(HASH_FIXED_KEY, hash, name);
}
#endif
