/* Tells the end of a stack from a failure to go on, where no rule says that a frame is outermost.
 */
#pragma once

#include "scratch.h"

/* For a walk that has come out unsure. If the stack is whole after all, it changes the outcome. */
int stack_end_check(struct scratch *scratch);

/* Before a walk. Has it end at the leaf, if this is a new thread in the call that made it. */
int stack_end_check_new_thread(struct scratch *scratch);
