#include "task.h"

__noinline int task_describe_program(struct scratch *scratch, __u64 signal, __u64 exec_id,
                                     __u32 flags)
{
    if (!scratch)
        return 0;
    const struct process_info *info = process_info_of(scratch->tgid, signal);
    struct labels *labels = &scratch->key.labels;

    labels->program = info ? info->names : 0;
    if (flags & (PF_KTHREAD | PF_IO_WORKER))
        labels->flags = ROW_OF_KERNEL;
    else if (labels->program && info && info->exec_id != exec_id)
        labels->flags = ROW_IN_EXEC;
    else if (!labels->program && !(flags & PF_EXITING) && !state.unnamed_processes)
        state.unnamed_processes = true;
    return 0;
}
