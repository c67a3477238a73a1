/* Finds the rule for an offset in a file: in this CPU's cache, else in the file's unwind table. */
#pragma once

#include "unwind/walk_state.h"

#define CACHED_RULES 2048

/*
 * A file's rules never change, so these never go stale. A rule's padding holds a check that mixes
 * its place with its first word, so that an interrupted read or update matches nothing.
 */
struct rule_cache {
    union rule_words entries[CACHED_RULES];
};

PER_CPU_ARRAY(rule_caches, struct rule_cache, 1);

static __always_inline __u64 rule_place(const struct mapping *mapping, __u64 offset)
{
    return keyed_mix(mapping->hash, offset);
}

/* Never 0, which an empty entry has. */
static __always_inline __u32 rule_check(__u64 place, __u64 first_word)
{
    return ((place ^ first_word) >> 32 ^ first_word) | 1U << 31;
}

/* These two leave the rule in the walk. This one returns false if it is not in the cache. */
static __always_inline bool rule_lookup_cached(struct walk_state *walk,
                                               const struct rule_cache *cache, __u64 place)
{
    const union rule_words *entry = &cache->entries[place % CACHED_RULES];
    const __u64 first = LOAD_ONCE(entry->words[0]), second = LOAD_ONCE(entry->words[1]);

    walk->found.words[0] = first;
    walk->found.words[1] = second;
    return second >> 32 == rule_check(place, first);
}

/* Returns false, and leaves RULE_NONE, if the file's table is not loaded. */
bool rule_lookup(struct walk_state *walk, __u64 file, __u64 offset, __u64 place);
