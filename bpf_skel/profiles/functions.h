/* Runs the walk of a language's frames, and has the window note the text of each new function. */
#pragma once

#include "tables/blobs.h"
#include "task.h"
#include "unwind/runtimes/language.h"

static __always_inline void functions_take(struct scratch *scratch, enum step step)
{
    const __u64 id = function_id(scratch->language.runtime.language, scratch->language.hash);

    if (step == STEP_FUNCTION && !scratch->language.recalled) {
        if (!blob_is_at_hand(scratch->side, BLOBS_FUNCTIONS, id) &&
            !blob_store(scratch, BLOBS_FUNCTIONS, id, TEXT_FIRST_WORD,
                        scratch->language.text_words))
            scratch->degraded |= 1 << DEGRADED_NO_PATH;
        else if (scratch->language.key)
            text_remember(scratch);
    }
    if (!language_take_usual(&scratch->language, step, id))
        language_take(scratch, step, id);
}

/* For the current task, once language_begin has allowed it. */
int functions_walk(struct scratch *scratch);

/* Leaves the hash for the function below in the scratch. */
int functions_hash(struct scratch *scratch, __u64 entry_hash, __u64 ip);

/* A hash of the current task's innermost functions, as its native stack hardly tells them apart. */
static __always_inline __u64 functions_place(struct task_struct *task)
{
    const struct process_hint *hint = hint_of_process(task->tgid);
    struct scratch *scratch = hint && hint->tgid == (__u32)task->tgid ? scratch_try() : NULL;

    if (!scratch)
        return 0;
    const struct pt_regs *regs = task_user_registers(task);

    functions_hash(scratch, arch_entry_hash(regs), arch_instruction_pointer(regs));
    const __u64 place = scratch->language.place;

    scratch_release(scratch);
    return place;
}

/*
 * A runtime on the stack is reached only through native frames. So after a wait's walk, this notes
 * where they ended, for functions_place to start from.
 */
int functions_note_entry(struct scratch *scratch, __u64 entry_hash);
