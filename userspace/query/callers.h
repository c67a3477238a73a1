/* Who called the code behind one row. */
#pragma once

#include "query/group.h"

struct caller {
    uint32_t frame;
    uint32_t branching; /* how many forks in the tree lie above it */
    bool forks;         /* it is one of several callers of the frame above */
    uint64_t total;
};

/*
 * An array of struct caller: the tree of the row's stacks from their leaves up, depth first and
 * heaviest first. By function it starts at that function. Branches under 1% of it are left out.
 */
GArray *callers_of(const struct view *view, const struct view_profile *profile,
                   const struct grouping *grouping, const uint32_t *values);
