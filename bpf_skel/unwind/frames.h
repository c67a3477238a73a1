/* Builds an event's stack in its scratch, in the form that include/stack.h describes. */
#pragma once

#include "scratch.h"
#include "unwind/native.h"

/* The kernel's default perf_event_max_stack; bpf_get_stack gives no more than that. */
#define KERNEL_FRAMES 127

/* Walks the current task's user stack, from the scratch's mm and registers. */
int frames_walk_user(struct scratch *scratch);

/* Moves the leaf into the key, and gives the rest its ID. */
int frames_finish(struct scratch *scratch);

/* A guest's address is none of the host's business, so its one frame has none. It comes first. */
static __always_inline void frames_add_guest(struct scratch *scratch, __u64 marker)
{
    scratch->stack[0] = marker;
    scratch->stack[1] = 0;
    scratch->frames = 1;
    scratch->length = 2;
}

/* Where a helper should put the kernel's frames, which come before the user's. */
static __always_inline __u64 *frames_kernel_room(struct scratch *scratch)
{
    return &scratch->stack[at_most(scratch->length, 2) + 1];
}

/* Takes what the helper returned. */
static __always_inline void frames_take_kernel(struct scratch *scratch, long bytes)
{
    /* Older kernels give a system call's tracepoint no frames, and all give a guest's host none. */
    if (bytes < 0 || bytes == KERNEL_FRAMES * 8 || (!bytes && scratch->frames))
        scratch->key.flags |= ROW_TRUNCATED;
    if (bytes <= 0)
        return;
    frames_kernel_room(scratch)[-1] = PERF_CONTEXT_KERNEL;
    scratch->frames += (__u64)bytes / 8;
    scratch->length += 1 + (__u64)bytes / 8;
}

static __always_inline void frames_add_kernel(struct scratch *scratch, void *context)
{
    frames_take_kernel(scratch,
                       bpf_get_stack(context, frames_kernel_room(scratch), KERNEL_FRAMES * 8, 0));
}

/* Where the task last left user mode. */
static __always_inline const struct pt_regs *task_user_registers(struct task_struct *task)
{
    return AT(pt_regs, bpf_task_pt_regs(task));
}

/* `task` is the current one, unless the scratch has a copy of its stack. */
static __always_inline void frames_add_user(struct scratch *scratch, struct task_struct *task,
                                            const struct pt_regs *regs)
{
    arch_read(regs, &scratch->registers);
    barrier(); /* the verifier refuses one instruction that loads from either kind of `regs` */
    /*
     * No user stack exists after exit has dropped the memory, or while exec is filling it. Nor has
     * one of io_uring's workers ever been in user mode.
     */
    if ((task->flags & PF_KTHREAD) || !task->mm || !task->mm->end_code || !scratch->registers.ip)
        return;
    scratch->task = (__u64)task;
    scratch->mm = (__u64)task->mm;
    frames_walk_user(scratch);
}
