/* Frames in the code that a runtime generates for its own functions. */
#pragma once

#include "scratch.h"

/*
 * For a frame in generated code, whose callee's rule is still in the walk. Adds it and gives it a
 * rule. One in the runtime's own code gets no name, as the language's frame has that.
 */
int compiled_add_frame(struct scratch *scratch, const struct mapping *mapping, __u64 offset);
