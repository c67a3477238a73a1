/*
 * Gives waits their stacks within a budget. They can come a million times a second, and a walk
 * takes microseconds. Past the budget, walks are made at random, and the other waits borrow the
 * stack last walked at the same site. A site that is new still gets a walk of its own.
 */
#pragma once

#include "frames.h"
#include "paths.h"

/* Settles the key's stack without a walk, if the budget says so. `site` is as from walk_site. */
bool walk_borrow(struct scratch *scratch, __u64 site, __u64 now);

/* Whether the budget allows a walk that matters more than most. */
bool walk_is_affordable(__u64 now);

/* Stores the stack that was just walked, offers it to later waits, and pays for it; unless `site`
 * is 0. */
int walk_keep(struct scratch *scratch, __u64 site, __u64 started);

/* A hash of the return addresses into the program that lie near the top of the user stack. */
__u64 walk_glance(__u64 sp, __u64 code, __u64 code_size);

/* Cheap signs of where the current task is. Waits that agree on them mostly share a stack. */
static __always_inline __u64 walk_site(const struct scratch *scratch, struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const struct row_key *key = &scratch->key;
    __u64 site =
        hash_mix(arch_entry_hash(regs), (__u64)task->pid << 32 | key->lock_flags | key->state << 8);

    site = hash_mix(site, key->lock + side_sequence(scratch->side));
    if (!task->mm || (task->flags & PF_KTHREAD))
        return site;
    return site ^ walk_glance(arch_stack_pointer(regs), task->mm->start_code,
                              task->mm->end_code - task->mm->start_code);
}

static __always_inline void walk_make(void *context, struct scratch *scratch,
                                      struct task_struct *task, __u64 site, __u64 now)
{
    frames_add_kernel(scratch, context);
    frames_add_user(scratch, task, task_user_registers(task));
    walk_keep(scratch, site, now);
}

/* For the current task's wait, whose key is complete but for its stack. */
static __always_inline void walk_or_borrow(void *context, struct scratch *scratch,
                                           struct task_struct *task, __u64 now)
{
    const __u64 site = walk_site(scratch, task);

    path_note_cgroup(scratch);
    if (!walk_borrow(scratch, site, now))
        walk_make(context, scratch, task, site, now);
}
