/* Follows each process from its fork to its end: whether it is in scope, and what it is called. */
#include "profiles/command_line.h"
#include "profiles/usage.h"
#include "select/scope.h"
#include "tables/paths.h"
#include "tables/sides.h"

/* Adds an empty record for the process, in place of any for its PID. NULL if there is no room. */
static __always_inline struct process_info *process_add(struct scratch *scratch, __u32 tgid,
                                                        __u64 signal)
{
    __builtin_memset(&scratch->new_process, 0, sizeof(scratch->new_process));
    scratch->new_process.signal = signal;
    bpf_map_update_elem(&processes, &tgid, &scratch->new_process, BPF_ANY);
    return process_info_of(tgid, signal);
}

static __always_inline struct process_info *process_find(struct task_struct *task)
{
    return process_info_of(BPF_CORE_READ(task, tgid), (__u64)BPF_CORE_READ(task, signal));
}

/* Copies either name in, unless it is NULL. Meanwhile the record has no ID to be noted under. */
static __always_inline void process_set_names(struct process_info *info, const char *program,
                                              const char *parent)
{
    __u64 hash = CAPTURE_KEY.seed;

    STORE_RELEASE(info->names, 0); /* pairs with the two loads in path_note_program */
    if (program)
        bpf_probe_read_kernel(info->program, PROGRAM_BYTES, program);
    if (parent)
        bpf_probe_read_kernel(info->parent, PROGRAM_BYTES, parent);
    info->has_parent |= parent != NULL;
#pragma nounroll
    for (__u32 i = 0; i < 2 * PROGRAM_BYTES / sizeof(hash); i++)
        hash = keyed_mix(hash, ((const __u64 *)info->program)[i]);
    STORE_RELEASE(info->names, hash | 1ULL << 63);
}

/* For a parent that has no record, its executable's own name has to do. */
static __always_inline void process_take_parent(struct scratch *scratch, struct process_info *info,
                                                struct task_struct *parent)
{
    const struct process_info *known = process_find(parent);

    command_line_begin(&scratch->command_line, (__u64)parent);
    process_set_names(info, NULL,
                      known && known->names ? known->program : scratch->command_line.name);
}

SEC("tp_btf/sched_process_fork")
int aggprof_fork(__u64 *arguments)
{
    struct task_struct *parent = AT(task_struct, arguments[0]);
    struct task_struct *child = AT(task_struct, arguments[1]);

    if (child->pid != child->tgid)
        return 0;
    if (settings.scope_tree)
        scope_mark(child->tgid, scope_is_marked(parent->tgid));
    struct scratch *scratch = child->mm && scope_includes(child) ? scratch_try() : NULL;

    if (!scratch)
        return 0;
    const struct process_info *known = process_find(parent);
    struct process_info *info = process_add(scratch, child->tgid, (__u64)child->signal);

    if (info && known && known->names) {
        info->exec_id = child->self_exec_id;
        process_set_names(info, known->program, known->program);
    }
    if (info)
        usage_begin(info, task_address(scratch, child));
    scratch_release(scratch);
    return 0;
}

static long process_read_own_argument(__u32 index, struct command_line_loop *loop)
{
    return command_line_step(loop->line, NULL);
}

/* A container's files go when it does, so user space should look at them before the next cut. */
static __always_inline void process_announce_cgroup(struct scratch *scratch,
                                                    struct task_struct *task)
{
    if (!state.counting || cgroup_of(task) == cgroup_of(BPF_CORE_READ(task, real_parent)))
        return;
    task_describe(scratch, task, 0);
    path_note_task(scratch);
    scratch->needs_wakeup = true;
}

SEC("tp_btf/sched_process_exec")
int aggprof_exec(__u64 *arguments)
{
    struct task_struct *task = AT(task_struct, arguments[0]);
    const bool was_in_scope = scope_includes(task);

    if (state.exec_pid && task_visible_id(task) == state.exec_pid) {
        state.exec_pid = 0;
        scope_mark(task->tgid, true);
    }
    const bool in_scope = scope_includes(task);
    struct process_info *info = process_find(task);
    /* One that is out of scope may have a record, as a parent or from earlier. */
    struct scratch *scratch = in_scope || info ? scratch_try() : NULL;

    if (!scratch)
        return 0;
    scratch->side = side_active();
    if (was_in_scope && usage_selects(scratch, task))
        usage_end_program(scratch, info, task_address(scratch, task));
    if (!info)
        info = process_add(scratch, task->tgid, (__u64)task->signal);
    if (info) {
        if (!info->has_parent)
            process_take_parent(scratch, info, BPF_CORE_READ(task, real_parent));
        command_line_name(scratch, task, NULL, process_read_own_argument);
        process_set_names(info, scratch->command_line.name, NULL);
        info->exec_id = task->self_exec_id;
        usage_begin(info, task_address(scratch, task));
        __builtin_memcpy(info->comm, __builtin_assume_aligned(task->comm, 8), COMM_BYTES);
    }
    if (in_scope)
        process_announce_cgroup(scratch, task);
    scratch_release(scratch);
    return 0;
}

/* sched_process_free. After its exit, a process goes on running for a while to give back its
 * memory. */
SEC("raw_tp")
int aggprof_free(struct bpf_raw_tracepoint_args *context)
{
    struct task_struct *task = AT(task_struct, context->args[0]);
    const __u32 tgid = BPF_CORE_READ(task, tgid);

    if (usage_is_on())
        usage_forget_thread((__u64)task);
    if ((__u32)BPF_CORE_READ(task, pid) == tgid && process_find(task))
        bpf_map_delete_elem(&processes, &tgid);
    return 0;
}

static long process_read_other_argument(__u32 index, struct command_line_loop *loop)
{
    return command_line_step(loop->line, loop->task);
}

/* A parent that is out of scope gets an empty record, which the next pass fills in. */
static __always_inline void process_find_parent(struct scratch *scratch, struct process_info *info,
                                                struct task_struct *parent)
{
    const struct process_info *known = process_find(parent);

    if (BPF_CORE_READ(parent, mm) &&
        (known ? !known->names
               : process_add(scratch, BPF_CORE_READ(parent, tgid),
                             (__u64)BPF_CORE_READ(parent, signal)) != NULL))
        state.unnamed_processes = true;
    else
        process_take_parent(scratch, info, parent);
}

/* Names the processes that were there before they came into scope. */
SEC("iter.s/task")
int aggprof_name(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;

    if (!task || !task->mm || (task->flags & (PF_KTHREAD | PF_EXITING)))
        return 0;
    const bool in_scope = scope_will_include(task);
    struct scratch *scratch = scratch_try();

    if (!scratch)
        return 0;
    struct process_info *info = process_find(task);

    if (!info && in_scope)
        info = process_add(scratch, task->tgid, (__u64)task->signal);
    if (info && !info->names) {
        const __u64 exec_id = task->self_exec_id;

        command_line_name(scratch, task, task, process_read_other_argument);
        if (!LOAD_ONCE(info->names)) { /* or else its exec has come in between */
            info->exec_id = exec_id;
            process_set_names(info, scratch->command_line.name, NULL);
        }
    }
    if (info && in_scope && !info->has_parent)
        process_find_parent(scratch, info, BPF_CORE_READ(task, real_parent));
    scratch_release(scratch);
    return 0;
}
