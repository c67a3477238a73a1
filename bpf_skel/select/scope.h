/* Decides whether a task is among those being profiled. */
#pragma once

#include "select/cgroups.h"

SHARED_ARRAY(scope_marks, __u64);

/* Whether a process, by its PID in the first namespace, is in the chosen process trees. */
static __always_inline bool scope_is_marked(__u32 tgid)
{
    const __u64 *marks = map_at(scope_marks, tgid / 64);

    return marks && (*marks >> (tgid % 64) & 1);
}

static __always_inline bool scope_includes(struct task_struct *task)
{
    if (settings.scope_tree && !scope_is_marked(task->tgid))
        return false;
    return !settings.scope_cgroups || (cgroup_matches(cgroup_of(task)) & settings.scope_cgroups);
}
