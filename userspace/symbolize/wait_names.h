/* Names what a row of waits was waiting for. */
#pragma once

#include "symbolize/namer.h"

/* The dictionary's wait for a row's labels. `stack` is its named stack. `kernel` may be NULL. */
struct wait wait_names_of(struct dictionary *dictionary, const struct snapshot *snapshot,
                          const struct index *kernel, const struct labels *labels, uint32_t stack);
