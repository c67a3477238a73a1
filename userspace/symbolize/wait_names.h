/* Names what a row of waits was waiting for. */
#pragma once

#include "symbolize/namer.h"

/* The dictionary's wait for a row's labels. `stack` is its named stack. `kernel` may be NULL. */
uint32_t wait_names_add(struct dictionary *dictionary, const struct snapshot *snapshot,
                        const struct index *kernel, const struct labels *labels, uint32_t stack);
