/* Tells a thread that waits for a reply from one that waits for a request. */
#pragma once

#include "task.h"

/* Whether a descriptor of the scratch's task is of a connection that its own end has made. */
bool reply_is_on_client_socket(struct scratch *scratch, __u32 fd);

/* The descriptor, if the task waits for input on just one; else -1. */
static __always_inline __u32 reply_descriptor(struct scratch *scratch, struct task_struct *task,
                                              struct task_struct *other)
{
    const struct pt_regs *regs = task_user_registers(task);
    const long call = task_system_call(task);
    __u32 *polled = &scratch->copy_length;

    if (arch_call_reads(call))
        return arch_argument(regs, 0);
    return arch_call_polls(call) && (__u32)arch_argument(regs, 1) == 1 &&
                   task_read_user(other, polled, sizeof(*polled), arch_argument(regs, 0))
               ? *polled
               : ~0U;
}

/* Completes the scratch's labels of a wait off the CPU. `other` is as for task_read_user. */
static __always_inline void reply_note(struct scratch *scratch, struct task_struct *task,
                                       struct task_struct *other)
{
    const __u32 fd =
        scratch->key.labels.state == STATE_SLEEP ? reply_descriptor(scratch, task, other) : ~0U;

    scratch->task = (__u64)task;
    if (fd != ~0U && reply_is_on_client_socket(scratch, fd))
        scratch->key.labels.flags |= ROW_FOR_REPLY;
}

/* The same for the current task. */
int reply_note_own(struct scratch *scratch);
