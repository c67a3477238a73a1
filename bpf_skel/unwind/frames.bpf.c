#include "unwind/frames.h"

static long frames_take_address(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    const __u64 address = frames_kernel_room(scratch)[at_most(index, KERNEL_FRAMES - 1)];

    /* The chain of a precise event comes with perf's context markers in it. */
    if (address < (__u64)PERF_CONTEXT_MAX)
        frames_add(scratch, FRAME_KERNEL, address);
    return 0;
}

__noinline int frames_take_kernel(struct scratch *scratch, long bytes)
{
    struct scratch *context = scratch;

    if (!scratch)
        return 0;
    /* Older kernels give a system call's tracepoint no frames, and all give a guest's host none. */
    if (bytes < 0 || bytes == KERNEL_FRAMES * 8 || (!bytes && scratch->frames))
        scratch->key.labels.flags |= ROW_TRUNCATED;
    if (bytes > 0)
        bpf_loop((__u64)bytes / 8, frames_take_address, &context, 0);
    return 0;
}
