/* Who an event belongs to: names and IDs, taken now because the task may soon be gone. */
#pragma once

#include "scratch.h"
#include "select/cgroups.h"

#define YOUNG_NS 1000000000ULL

static __always_inline struct upid *pid_at_level(struct pid *pid, __u64 level)
{
    return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
           level * bpf_core_type_size(struct upid);
}

/* The task's thread ID as aggprof sees it, or 0 if it is outside aggprof's PID namespace. */
static __always_inline __u32 task_visible_id(struct task_struct *task)
{
    if (!state.pid_level)
        return BPF_CORE_READ(task, pid);

    struct pid *pid = BPF_CORE_READ(task, thread_pid);

    if (!pid || BPF_CORE_READ(pid, level) < state.pid_level)
        return 0;
    struct upid *upid = pid_at_level(pid, state.pid_level);
    return (__u64)BPF_CORE_READ(upid, ns) == state.pid_namespace ? BPF_CORE_READ(upid, nr) : 0;
}

/* Starts the scratch's key. `task` must be a pointer that the verifier knows the type of. */
static __always_inline void task_describe(struct scratch *scratch, struct task_struct *task,
                                          __u32 profile)
{
    struct task_struct *leader = task->group_leader;
    struct row_key *key = &scratch->key;

    *key = (struct row_key){.profile = profile};
    scratch->pid = state.pid_level ? task_visible_id(leader) : task->tgid;
    if (!settings.share_young || bpf_ktime_get_ns() - leader->start_time >= YOUNG_NS) {
        key->pid = scratch->pid;
        key->tid = settings.per_thread ? task_visible_id(task) : 0;
    }
    __builtin_memcpy(key->process, __builtin_assume_aligned(leader->comm, 8), COMM_BYTES);
    __builtin_memcpy(key->thread, __builtin_assume_aligned(task->comm, 8), COMM_BYTES);
    scratch->cgroup = (__u64)task->cgroups->dfl_cgrp;
    key->cgroup = cgroup_path_id(task->cgroups->dfl_cgrp->kn->id);
}
