#include "summary/context.h"
#include "base/spelling.h"

#include <linux/perf_event.h>

static const struct {
    const char *name;
    uint64_t marker;
} contexts[CONTEXTS] = {
    [CONTEXT_UNKNOWN] = {"unknown", PERF_CONTEXT_MAX},
    [CONTEXT_USER] = {"user", PERF_CONTEXT_USER},
    [CONTEXT_KERNEL] = {"kernel", PERF_CONTEXT_KERNEL},
    [CONTEXT_HYPERVISOR] = {"hypervisor", PERF_CONTEXT_HV},
    [CONTEXT_GUEST] = {"guest", PERF_CONTEXT_GUEST},
    [CONTEXT_GUEST_KERNEL] = {"guest-kernel", PERF_CONTEXT_GUEST_KERNEL},
    [CONTEXT_GUEST_USER] = {"guest-user", PERF_CONTEXT_GUEST_USER},
};

const char *context_name(uint32_t context)
{
    return contexts[context < CONTEXTS ? context : CONTEXT_UNKNOWN].name;
}

int context_find(const char *name, GError **error)
{
    return SPELLING_FIND(name, "context", contexts, error);
}

enum context context_of_marker(uint64_t marker)
{
    for (enum context context = 0; context < CONTEXTS; context++)
        if (contexts[context].marker == marker)
            return context;
    return CONTEXT_UNKNOWN;
}

uint64_t context_marker(enum context context)
{
    return contexts[context].marker;
}
