/* Builds an event's stack in its scratch, in the form that include/stack.h describes. */
#pragma once

#include "scratch.h"

/* The kernel's default perf_event_max_stack; bpf_get_stack gives no more than that. */
#define KERNEL_FRAMES 127

/* Walks the current task's user stack, from the scratch's mm and registers. */
int frames_walk_user(struct scratch *scratch);

/* Moves the leaf into the key, and gives the rest its ID. */
int frames_finish(struct scratch *scratch);

/* The kernel's frames come first, if there are any. */
static __always_inline void frames_add_kernel(struct scratch *scratch, void *context)
{
    const long bytes = bpf_get_stack(context, &scratch->stack[1], KERNEL_FRAMES * 8, 0);

    if (bytes <= 0 || bytes == KERNEL_FRAMES * 8)
        scratch->key.flags |= ROW_TRUNCATED;
    if (bytes <= 0)
        return;
    scratch->stack[0] = PERF_CONTEXT_KERNEL;
    scratch->leaf_at = 1;
    scratch->frames = (__u64)bytes / 8;
    scratch->length = 1 + scratch->frames;
}

/* `task` is the current one. Its saved registers are where it last left user mode. */
static __always_inline void frames_add_user(struct scratch *scratch, struct task_struct *task)
{
    /* No user stack exists after exit has dropped the memory, or while exec is filling it. */
    if ((task->flags & PF_KTHREAD) || !task->mm || !task->mm->end_code)
        return;
    scratch->mm = (__u64)task->mm;
    arch_read(AT(pt_regs, bpf_task_pt_regs(task)), &scratch->registers);
    /* Nor has one of io_uring's workers ever been in user mode. */
    if (scratch->registers.ip)
        frames_walk_user(scratch);
}
