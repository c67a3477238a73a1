#include "unwind/rule_lookup.h"
#include "tables/lookups.h"
#include "unwind/chunks.h"

#define BISECTION_STEPS 32

_Static_assert(RULE_WORDS == 2 && __builtin_offsetof(struct unwind_rule, padding) == 12,
               "the cache keeps its check in the upper half of a rule's second word");

static long rule_bisect(__u32 step, struct walk_state **context)
{
    struct walk_state *walk = *context;

#pragma nounroll
    for (__u32 i = 0; i < STEPS_PER_CALLBACK; i++) {
        const __u32 half = walk->bisection.count / 2;
        const union unwind_word *word = half ? chunks_word(walk->bisection.first + half) : NULL;

        if (!word)
            return 1;
        if (word->row.offset <= walk->bisection.offset)
            walk->bisection.first += half;
        walk->bisection.count -= half;
    }
    return 0;
}

static __always_inline void rule_read(struct walk_state *walk, union unwind_table table,
                                      __u32 offset)
{
    struct walk_state *context = walk;

    walk->bisection.first = table.first;
    walk->bisection.count = table.rows;
    walk->bisection.offset = offset;
    bpf_loop(CALLBACKS_FOR(BISECTION_STEPS), rule_bisect, &context, 0);
    const union unwind_word *word =
        walk->bisection.count == 1 ? chunks_word(walk->bisection.first) : NULL;

    if (!word || word->row.offset > offset)
        return;
    const __u32 first = table.first + table.rows + word->row.rule * RULE_WORDS;

    for (__u32 i = 0; i < RULE_WORDS; i++) {
        word = chunks_word(first + i);
        walk->found.words[i] = word ? word->bits : 0;
    }
}

__noinline bool rule_lookup(struct walk_state *walk, __u64 file, __u64 offset, __u64 place)
{
    struct rule_cache *cache = cpu_array_at(rule_caches, 0);

    if (!walk || !cache)
        return false;
    walk->found = (union rule_words){.rule.kind = RULE_UNSURE};
    if (offset >> 32)
        return true;
    const union unwind_table table = {.bits = lookup_unwind_table(file)};

    if (!table.bits) {
        walk->found.rule.kind = RULE_POINTER;
        return false;
    }
    rule_read(walk, table, offset);
    if (walk->found.rule.kind == RULE_NOT_ELF)
        return true;
    walk->found.rule.padding = rule_check(place, walk->found.words[0]);

    struct rule_set *set = rule_set_of(cache, place);

    set->older = set->newer;
    set->newer = walk->found;
    return true;
}
