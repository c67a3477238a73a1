/* The names of this architecture's system calls. */
#pragma once

#include "summary/dictionary.h"

/* The dictionary's string for a row's labels.system_call. */
uint32_t system_calls_add(struct dictionary *dictionary, uint32_t label);
