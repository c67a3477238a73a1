/* Tells the code that only traces, locks, copies or sleeps from the code that a profile is about.
 */
#pragma once

#include "elf/index.h"
#include "summary/dictionary.h"

/* The stack without the frames at its leaf end that only deliver a tracepoint. */
uint32_t callers_skip_tracing(const struct dictionary *dictionary, uint32_t stack);

/* The stack of a wait off the CPU, without the interrupt that took it once the wait was over. */
uint32_t callers_skip_interrupt(const struct dictionary *dictionary, uint32_t stack);

/* The same without those in the C library, such as memset, unless it has no others. */
uint32_t callers_skip_c_library(const struct dictionary *dictionary, uint32_t stack);

/* The first function that is not the kernel's locking code, as a string. `kernel` may be NULL. */
uint32_t callers_in_kernel(const struct dictionary *dictionary, const struct index *kernel,
                           uint32_t stack);

/*
 * The first function that is written in a language with a runtime; or else the first user function
 * outside the C library; or else the nearest thing to one.
 */
uint32_t callers_in_user(const struct dictionary *dictionary, const struct index *kernel,
                         uint32_t stack);
