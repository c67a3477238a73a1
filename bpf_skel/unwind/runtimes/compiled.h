/* Frames in code that was generated, which may be a runtime's for its own functions. */
#pragma once

#include "tables/sides.h"

/*
 * For a frame in generated code, whose callee's rule is still in the walk. Adds it and gives it a
 * rule. One in the runtime's own code gets no name, as the language's frame has that. Returns false
 * if the walk is to pause at this frame instead, for what the language's phase says.
 */
bool compiled_add_frame(struct scratch *scratch, const struct mapping *mapping, __u64 offset);

/* The subject of a HINT_SEARCH, which holds until a window ends or another runtime is loaded. */
static __always_inline __u64 compiled_search_time(const struct scratch *scratch)
{
    return side_sequence(scratch->side) << 32 | state.jits_found;
}
