/*
 * Walks a user stack, and adds its frames to the scratch. It writes to no table and wakes nobody:
 * it leaves the mappings that it met in its state, for profiles/callchain.h to note afterwards.
 */
#pragma once

#include "unwind/frames.h"

/* Returns false if the task has no user stack. It is the current one, unless there is a copy. */
static __always_inline bool walk_start(struct walk_state *walk, struct task_struct *task,
                                       const struct pt_regs *regs)
{
    arch_read(regs, &walk->registers);
    barrier(); /* the verifier refuses one instruction that loads from either kind of `regs` */
    /*
     * No user stack exists after exit has dropped the memory, or while exec is filling it. Nor has
     * one of io_uring's workers ever been in user mode.
     */
    if ((task->flags & PF_KTHREAD) || !task->mm || !task->mm->end_code || !walk->registers.ip)
        return false;
    walk->task = (__u64)task;
    walk->mm = (__u64)task->mm;
    walk->outcome = UNWIND_CALLER;
    walk->found.words[0] = 0;
    return true;
}

/*
 * Goes on to the end of the stack, or until it has found RECENT_MAPPINGS new mappings and needs
 * another, or has met a runtime. Then the outcome is UNWIND_PAUSED, and it can be run again.
 */
int walk_run(struct scratch *scratch);
