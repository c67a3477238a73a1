/*
 * Walks a user stack, and adds its frames to the scratch. It writes to no table and wakes nobody:
 * it leaves the mappings that it met in its state, for profiles/callchain.h to note afterwards.
 */
#pragma once

#include "unwind/frames.h"

/* One run in this many keeps its `used_mappings`, to tell which files need their tables most. */
#define WALKS_PER_COUNT 16

/* Returns false if the task has no user stack. It is the current one, unless there is a copy. */
static __always_inline bool walk_start(struct walk_state *walk, struct task_struct *task,
                                       const struct pt_regs *regs)
{
    arch_read(regs, &walk->registers);
    walk->result = arch_result(regs);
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
    walk->callee.how = REACHED_EXACTLY;
    walk->callee.sp = walk->registers.sp;
    walk->interrupted_at = walk->registers.ip;
    walk->signal_context = walk->saves_count = walk->is_new_thread = 0;
    return true;
}

/*
 * Goes on to the end of the stack, or until it has found RECENT_MAPPINGS new mappings and needs
 * another, or has met a runtime or memory that is in no file. Then the outcome is UNWIND_PAUSED,
 * and it can be run again.
 */
int walk_run(struct scratch *scratch);
