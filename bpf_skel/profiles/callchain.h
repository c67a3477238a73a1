/* Gives an event its user frames, and then has the window note what it takes to name them. */
#pragma once

#include "profiles/functions.h"
#include "task.h"
#include "unwind/stack_end.h"
#include "unwind/walk.h"

/* Notes the paths of the mappings that the walk has found, and asks for the tables it missed. */
int callchain_note_mappings(struct scratch *scratch);

/* Whether the language's frames are to be read now. If so, their walk has begun. */
bool callchain_begin_language(struct scratch *scratch);

/* Each pause is for RECENT_MAPPINGS new mappings, for one without a file, or for the language. */
#define CALLCHAIN_ROUNDS 41

/* `walk_functions` is as functions_walk, and is inlined, as it may need the task's own type. */
static __always_inline void
callchain_add_user_by(struct scratch *scratch, struct task_struct *task, const struct pt_regs *regs,
                      void (*walk_functions)(struct scratch *, struct task_struct *))
{
    struct walk_state *walk = &scratch->walk;

    if (!walk_start(walk, task, regs))
        return;
    if (!walk->result)
        stack_end_check_new_thread(scratch);
    walk->frames_before = scratch->frames;
#pragma nounroll
    for (int round = 0; round < CALLCHAIN_ROUNDS; round++) {
        walk_run(scratch);
        if (walk->new_mappings | walk->without_table | walk->used_mappings)
            callchain_note_mappings(scratch);
        if (scratch->language.phase == PHASE_WANTED || scratch->language.phase == PHASE_DUE ||
            walk->outcome == UNWIND_UNSURE) {
            if (callchain_begin_language(scratch))
                walk_functions(scratch, task);
            language_merge(scratch);
        }
        if (walk->outcome != UNWIND_PAUSED)
            break;
    }
    if (walk->outcome == UNWIND_UNSURE)
        stack_end_check(scratch);
    /*
     * Where the native frames end early, the language's still lead to the root. A whole stack
     * without a loop lacks none, though the state of a runtime that is starting cannot be read.
     */
    if (scratch->language.phase == PHASE_MERGING && !scratch->language.optional &&
        (scratch->language.functions || walk->outcome != UNWIND_OUTERMOST))
        language_emit(scratch, true);
    /* The leaf ran, wherever it was. A caller that is not in code was never a caller. */
    if (scratch->frames == walk->frames_before)
        frames_add(scratch, FRAME_UNKNOWN, 0);
    if (walk->outcome != UNWIND_OUTERMOST)
        scratch->key.labels.flags |= ROW_TRUNCATED;
}

static __always_inline void callchain_walk_own_functions(struct scratch *scratch,
                                                         struct task_struct *task)
{
    functions_walk(scratch);
}

static __always_inline void callchain_add_user(struct scratch *scratch, struct task_struct *task,
                                               const struct pt_regs *regs)
{
    callchain_add_user_by(scratch, task, regs, callchain_walk_own_functions);
}

/* The whole stack of the current task, which is in the kernel. */
static __always_inline void callchain_add(struct scratch *scratch, void *context,
                                          struct task_struct *task)
{
    frames_add_kernel(scratch, context);
    callchain_add_user(scratch, task, task_user_registers(task));
}
