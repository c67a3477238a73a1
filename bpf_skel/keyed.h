/* The functions of include/hash.h, under this capture's key. */
#pragma once

#include "globals.h"

/* Not volatile, so that the compiler may keep it in registers. */
#define CAPTURE_KEY (*(const struct hash_key *)&settings.key)

static __always_inline __u64 keyed_mix(__u64 hash, __u64 word)
{
    return hash_keyed(CAPTURE_KEY, hash, word);
}

static __always_inline __u64 keyed_word(__u64 word)
{
    return keyed_mix(CAPTURE_KEY.seed, word);
}

static __always_inline __u32 keyed_slot(__u64 id, __u32 attempt, __u32 slots)
{
    return hash_slot(CAPTURE_KEY, id, attempt, slots);
}

/* Folds in the string at a kernel address, as hash_name does in user space. */
__u64 keyed_name(__u64 hash, __u64 name);
