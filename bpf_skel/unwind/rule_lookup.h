/* Finds the rule for an offset in a file: in this CPU's cache, else in the file's unwind table. */
#pragma once

#include "unwind/walk_state.h"

#define RULE_SET_BITS 10

/*
 * A file's rules never change, so these never go stale. A rule's padding holds a check that mixes
 * its place with its first word, so that an interrupted read or update matches nothing. With only
 * one to a set, a deep stack would often have two frames that put each other out every time.
 */
struct rule_set {
    union rule_words newer, older;
};

struct rule_cache {
    struct rule_set sets[1 << RULE_SET_BITS];
};

CPU_ARRAY(rule_caches, struct rule_cache, 1);

/* Its top bits choose the set, and the 31 below them go into the check. */
static __always_inline __u64 rule_place(const struct mapping *mapping, __u64 offset)
{
    return (mapping->hash ^ offset) * CAPTURE_KEY.multiplier;
}

static __always_inline struct rule_set *rule_set_of(struct rule_cache *cache, __u64 place)
{
    return &cache->sets[place >> (64 - RULE_SET_BITS)];
}

/* Never 0, which an empty entry has. */
static __always_inline __u32 rule_check(__u64 place, __u64 first_word)
{
    return (place >> (33 - RULE_SET_BITS) ^ first_word >> 32 ^ first_word) | 1U << 31;
}

static __always_inline bool rule_take_cached(struct walk_state *walk, const union rule_words *entry,
                                             __u64 place)
{
    const __u64 first = LOAD_ONCE(entry->words[0]), second = LOAD_ONCE(entry->words[1]);

    walk->found.words[0] = first;
    walk->found.words[1] = second;
    return (__u32)(second >> 32) == rule_check(place, first);
}

/* These two leave the rule in the walk. This one returns false if it is not in the cache. */
static __always_inline bool rule_lookup_cached(struct walk_state *walk, struct rule_cache *cache,
                                               __u64 place)
{
    const struct rule_set *set = rule_set_of(cache, place);

    return rule_take_cached(walk, &set->newer, place) || rule_take_cached(walk, &set->older, place);
}

/* Returns false, and leaves RULE_POINTER, if the file's table is not loaded. */
bool rule_lookup(struct walk_state *walk, __u64 file, __u64 offset, __u64 place);
