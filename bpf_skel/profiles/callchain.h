/* Gives an event its user frames, and then has the window note what it takes to name them. */
#pragma once

#include "task.h"
#include "unwind/walk.h"

/* Notes the paths of the mappings that the walk has found, and asks for the tables it missed. */
int callchain_note_mappings(struct scratch *scratch);

static __always_inline void callchain_add_user(struct scratch *scratch, struct task_struct *task,
                                               const struct pt_regs *regs)
{
    struct walk_state *walk = &scratch->walk;

    if (!walk_start(walk, task, regs))
        return;
#pragma nounroll
    for (int round = 0; round <= STACK_FRAMES / RECENT_MAPPINGS; round++) {
        walk_run(scratch);
        if (walk->new_mappings | walk->without_table)
            callchain_note_mappings(scratch);
        if (walk->outcome != UNWIND_PAUSED)
            break;
    }
    if (walk->outcome != UNWIND_OUTERMOST)
        scratch->key.labels.flags |= ROW_TRUNCATED;
}

/* The whole stack of the current task, which is in the kernel. */
static __always_inline void callchain_add(struct scratch *scratch, void *context,
                                          struct task_struct *task)
{
    frames_add_kernel(scratch, context);
    callchain_add_user(scratch, task, task_user_registers(task));
}
