/* User space runs these on itself: to test the VMA walk, and to identify a file that it maps. */
#include "task.h"
#include "unwind/mappings.h"

/* The inode that the caller has mapped at `address`, or NULL. */
static __always_inline struct inode *self_test_find_inode(__u64 address, struct mapping *out)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct vma_search search = {};

    if (!mapping_find((__u64)BPF_CORE_READ(task, mm), address, false, &search, out))
        return NULL;
    struct file *file = AT(file, out->file);
    return BPF_CORE_READ(file, f_inode);
}

/*
 * Takes the caller's namespaces as those to report in. Then tests the VMA walk, which leans on
 * kernel internals: the arguments are an address, its file offset and the file's size.
 */
SEC("raw_tp")
int aggprof_setup(struct bpf_raw_tracepoint_args *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct cgroup *root = BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset, dfl_cgrp);
    struct mapping mapping = {};

    state.pid_level = BPF_CORE_READ(pid, level);
    struct upid *upid = pid_at_level(pid, state.pid_level);
    state.pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
    state.registers_offset = (__u64)bpf_task_pt_regs(task);
    barrier(); /* the verifier lets a pointer be a number only once it has been through memory */
    state.registers_offset -= (__u64)BPF_CORE_READ(task, stack);
    state.cgroup_root = (__u64)root;
    state.cgroup_level = BPF_CORE_READ(root, level);
    struct inode *inode = self_test_find_inode(context->args[0], &mapping);
    state.mappings_work = inode && context->args[0] - mapping.bias == context->args[1] &&
                          BPF_CORE_READ(inode, i_size) == context->args[2];
    return 0;
}

/*
 * Returns whether the file that the caller has mapped at an address is the one that was sampled.
 * The arguments are the address, and the sampled mapping's `id` and `inode`.
 */
SEC("raw_tp")
int aggprof_verify(struct bpf_raw_tracepoint_args *context)
{
    struct mapping mapping = {};
    struct inode *inode = self_test_find_inode(context->args[0], &mapping);

    if (!inode)
        return false;
    /* Deleting a file moves its change time, and leaves its content alone. */
    return mapping.id == context->args[1] ||
           (mapping.inode == context->args[2] && !BPF_CORE_READ(inode, i_nlink));
}
