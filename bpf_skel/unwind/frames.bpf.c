#include "unwind/frames.h"

struct kernel_loop {
    struct scratch *scratch;
    __u64 count;
};

static long frames_take_addresses(__u32 step, struct kernel_loop *loop)
{
    struct scratch *scratch = loop->scratch;

#pragma nounroll
    for (__u32 i = 0; i < STEPS_PER_CALLBACK; i++) {
        const __u64 index = step * STEPS_PER_CALLBACK + i;
        const __u64 address = frames_kernel_room(scratch)[at_most(index, KERNEL_FRAMES - 1)];

        /* The chain of a precise event comes with perf's context markers in it. */
        if (index < loop->count && address < (__u64)PERF_CONTEXT_MAX)
            frames_add(scratch, FRAME_KERNEL, address);
    }
    return 0;
}

__noinline int frames_take_kernel(struct scratch *scratch, long bytes)
{
    struct kernel_loop loop = {scratch, (__u64)bytes / 8};

    if (!scratch)
        return 0;
    /* Older kernels give a system call's tracepoint no frames, and all give a guest's host none. */
    if (bytes < 0 || bytes == KERNEL_FRAMES * 8 || (!bytes && scratch->frames))
        scratch->key.labels.flags |= ROW_TRUNCATED;
    if (bytes > 0)
        bpf_loop(CALLBACKS_FOR(loop.count), frames_take_addresses, &loop, 0);
    return 0;
}
