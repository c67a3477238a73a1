/* Tells the kernel's tracing code from the code that a profile is about. */
#pragma once

#include "profile/dictionary.h"

/* The stack without the frames at its leaf end that only deliver a tracepoint. */
uint32_t plumbing_skip_tracing(const struct dictionary *dictionary, uint32_t stack);
