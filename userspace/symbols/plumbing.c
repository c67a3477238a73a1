#include "symbols/plumbing.h"
#include "profile/context.h"

static const char *const tracing[] = {"perf_trace_", "perf_syscall_", "__traceiter_",
                                      "trace_call_bpf", NULL};

static bool frame_starts_with(const struct dictionary *dictionary, const struct frame *frame,
                              const char *const *prefixes)
{
    for (; *prefixes && frame->context == CONTEXT_KERNEL; prefixes++)
        if (g_str_has_prefix(string_at(dictionary, frame->function), *prefixes))
            return true;
    return false;
}

uint32_t plumbing_skip_tracing(const struct dictionary *dictionary, uint32_t stack)
{
    while (stack_at(dictionary, stack)->callers &&
           frame_starts_with(dictionary, leaf_of(dictionary, stack), tracing))
        stack = stack_at(dictionary, stack)->callers;
    return stack;
}
