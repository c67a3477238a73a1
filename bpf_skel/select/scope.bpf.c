/* Finds the process trees that are in scope from the start. */
#include "select/scope.h"

#define ANCESTORS 4096

/* The PIDs that the user named. Used only while seeding. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u8);
} scope_roots SEC(".maps");

struct ascent {
    struct task_struct *process;
    __u32 tgid;
};

static long scope_ascend(__u32 step, struct ascent *ascent)
{
    struct task_struct *process = ascent->process;
    const __u32 pid = task_visible_id(process);

    if (bpf_map_lookup_elem(&scope_roots, &pid)) {
        scope_mark(ascent->tgid, true);
        return 1;
    }
    ascent->process = BPF_CORE_READ(process, real_parent, group_leader);
    return !pid;
}

/* Marks the descendants that the named processes already have. */
SEC("iter/task")
int aggprof_seed(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;

    if (task && task->pid == task->tgid) {
        struct ascent ascent = {BPF_CORE_READ(task, group_leader), task->tgid};

        bpf_loop(ANCESTORS, scope_ascend, &ascent, 0);
    }
    return 0;
}
