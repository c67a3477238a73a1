/* Runs the program of a frame's rule; see include/rules.h. */
#pragma once

#include "tables/lookups.h"
#include "unwind/walk_state.h"

/* Runs one operation. UNWIND_PAUSED means that there are more. */
enum unwind program_step(struct walk_state *walk);

static __always_inline bool program_has_set(const struct walk_state *walk, enum result result)
{
    return walk->program.set >> result & 1;
}

/* With UNWIND_CALLER, the results are in the walk. The registers are left as they were. */
static __always_inline enum unwind program_run(struct walk_state *walk)
{
    const union unwind_table table = {.bits = lookup_unwind_table(walk_mapping(walk)->id)};
    enum unwind outcome = table.bits ? UNWIND_PAUSED : UNWIND_UNSURE;

    walk->program.next = table.first + table.rows + walk->found.rule.offset * RULE_WORDS;
    walk->program.depth = walk->program.set = 0;
#pragma nounroll
    for (__u32 i = 0; i < LONGEST_PROGRAM && outcome == UNWIND_PAUSED; i++)
        outcome = program_step(walk);
    return outcome == UNWIND_PAUSED ? UNWIND_UNSURE : outcome;
}
