/* Stores stacks, a deep one in pieces that it shares with others. */
#pragma once

#include "scratch.h"

/* Stores the scratch's stack under its key's ID, and spoils its words. False if there is no room.
 */
bool stack_store(struct scratch *scratch);
