/* Where a frame ran. The numbers are stored in summaries, so they never change. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum context {
    CONTEXT_UNKNOWN,
    CONTEXT_USER,
    CONTEXT_KERNEL,
    CONTEXT_HYPERVISOR,
    CONTEXT_GUEST,
    CONTEXT_GUEST_KERNEL,
    CONTEXT_GUEST_USER,
    CONTEXTS
};

const char *context_name(uint32_t context);

/* Returns -1 with a usage error. */
int context_find(const char *name, GError **error);

/* The context that one of perf's PERF_CONTEXT_* markers starts. */
enum context context_of_marker(uint64_t marker);
uint64_t context_marker(enum context context);

static inline bool context_is_guest(uint32_t context)
{
    return context == CONTEXT_GUEST || context == CONTEXT_GUEST_KERNEL ||
           context == CONTEXT_GUEST_USER;
}
