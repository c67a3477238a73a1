/* Decides whether a task is among those being profiled. */
#pragma once

#include "cgroups.h"

/* Whether a process, by its PID in the first namespace, is in the chosen process trees. */
bool scope_is_marked(__u32 tgid);

static __always_inline bool scope_includes(struct task_struct *task)
{
    if (settings.scope_tree && !scope_is_marked(task->tgid))
        return false;
    return !settings.scope_cgroups || (cgroup_matches(cgroup_of(task)) & settings.scope_cgroups);
}
