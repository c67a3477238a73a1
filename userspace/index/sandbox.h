/* Confines a child that parses other people's files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sandbox_limits {
    uint64_t memory; /* beyond what it has already, private copies of files included */
    uint64_t output;
    uint64_t cpu_seconds;
};

/*
 * Gives up every capability, sets the limits, and refuses all system calls but those that use
 * memory or descriptors which are already open. It cannot be undone.
 */
bool sandbox_enter(struct sandbox_limits allowed);
