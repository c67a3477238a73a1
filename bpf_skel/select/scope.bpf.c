/*
 * Keeps one bit per PID for the process trees in scope. Every fork writes its child's bit, so a
 * reused PID inherits nothing, and a process stays in scope when it loses its parent.
 */
#include "select/scope.h"
#include "task.h"

#define ANCESTORS 4096

/* The PIDs that the user named. Used only while seeding. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u8);
} scope_roots SEC(".maps");

static __always_inline void scope_mark(__u32 tgid, bool inside)
{
    __u64 *marks = map_at(scope_marks, tgid / 64);
    const __u64 bit = 1ULL << (tgid % 64);

    if (marks && inside)
        __sync_fetch_and_or(marks, bit);
    else if (marks && (*marks & bit))
        __sync_fetch_and_and(marks, ~bit);
}

SEC("tp_btf/sched_process_fork")
int aggprof_fork(__u64 *arguments)
{
    struct task_struct *parent = AT(task_struct, arguments[0]);
    struct task_struct *child = AT(task_struct, arguments[1]);

    if (child->pid == child->tgid)
        scope_mark(child->tgid, scope_is_marked(parent->tgid));
    return 0;
}

SEC("tp_btf/sched_process_exec")
int aggprof_exec(__u64 *arguments)
{
    struct task_struct *task = AT(task_struct, arguments[0]);

    if (state.exec_pid && task_visible_id(task) == state.exec_pid) {
        state.exec_pid = 0;
        scope_mark(task->tgid, true);
    }
    return 0;
}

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
