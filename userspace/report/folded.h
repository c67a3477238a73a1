/* A stack on one line: outermost;…;leaf. */
#pragma once

#include "summary/dictionary.h"

/* The caller frees it. */
char *folded_stack(const struct dictionary *dictionary, uint32_t stack);
