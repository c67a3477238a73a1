/*
 * Decides whether a task is among those being profiled. A process tree has a bit for each PID.
 * Every fork writes its child's, so a reused PID inherits nothing, and an orphan stays in scope.
 */
#pragma once

#include "task.h"

SHARED_ARRAY(scope_marks, __u64);

/* Whether a process, by its PID in the first namespace, is in the chosen process trees. */
static __always_inline bool scope_is_marked(__u32 tgid)
{
    const __u64 *marks = map_at(scope_marks, tgid / 64);

    return marks && (*marks >> (tgid % 64) & 1);
}

static __always_inline void scope_mark(__u32 tgid, bool inside)
{
    __u64 *marks = map_at(scope_marks, tgid / 64);
    const __u64 bit = 1ULL << (tgid % 64);

    if (marks && inside)
        __sync_fetch_and_or(marks, bit);
    else if (marks && (*marks & bit))
        __sync_fetch_and_and(marks, ~bit);
}

static __always_inline bool scope_includes(struct task_struct *task)
{
    if (settings.scope_tree && !scope_is_marked(task->tgid))
        return false;
    return !settings.scope_cgroups || (cgroup_matches(cgroup_of(task)) & settings.scope_cgroups);
}

/* The same, or it is the command that is about to be run. */
static __always_inline bool scope_will_include(struct task_struct *task)
{
    return scope_includes(task) || (state.exec_pid && task_visible_id(task) == state.exec_pid);
}
