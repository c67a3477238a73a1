/*
 * Matches cgroups by path, not by ID, so that a service is still followed after a restart has
 * made its cgroup anew. Paths are relative to aggprof's cgroup namespace.
 */
#pragma once

#include "keyed.h"

/* Bit i is set if the cgroup is at or below settings.cgroup_paths[i]. */
__u32 cgroup_matches(__u64 cgroup);

static __always_inline __u64 cgroup_of(struct task_struct *task)
{
    return (__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

/* The ID of a cgroup's path blob. It can never equal a file's. */
static __always_inline __u64 cgroup_path_id(__u64 id)
{
    return keyed_word(id) | 1ULL << 63;
}

static __always_inline struct cgroup *cgroup_ancestor(__u64 cgroup, __u32 level)
{
    const __u64 ancestors = cgroup + bpf_core_field_offset(struct cgroup, ancestors);
    struct cgroup *ancestor = NULL;

    bpf_probe_read_kernel(&ancestor, sizeof(void *), (void *)(ancestors + level * sizeof(void *)));
    return ancestor;
}
