/*
 * Charges a runtime's own native frames to the language's function that called them, by taking them
 * out of stacks. Garbage collection and compilation each become one frame.
 */
#pragma once

#include "summary/dictionary.h"

/* For each of the dictionary's stacks, what it becomes; NULL if none changes. The caller frees it.
 */
uint32_t *charging_stacks(struct dictionary *dictionary);
