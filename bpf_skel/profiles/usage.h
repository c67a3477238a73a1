/* What the hooks on processes do for `usage`. A `task` is a kernel address. */
#pragma once

#include "select/evaluator.h"

static __always_inline bool usage_is_on(void)
{
    return settings.usage_profile < PROFILES;
}

/* Whether a task that is in scope is to be charged. If so, the scratch's key is its own. */
static __always_inline bool usage_selects(struct scratch *scratch, struct task_struct *task)
{
    if (!usage_is_on())
        return false;
    task_describe(scratch, task, settings.usage_profile);
    scratch->facts.present = filter_terms(settings.usage_profile);
    if (!scratch->facts.present)
        return true;
    facts_of_task(&scratch->facts, task);
    return filter_passes(settings.usage_profile, &scratch->facts);
}

/* At a fork or an exec: its memory counts as grown from nothing. */
int usage_begin(struct process_info *info, __u64 task);

/* These two charge the row of the scratch's labels. */
int usage_charge_thread(struct scratch *scratch, __u64 task);
/* `mm` may be 0. `ended` is a time, or USAGE_GOES_ON. */
int usage_read_process(struct scratch *scratch, __u64 task, __u64 mm, __u64 ended);

/* A process that a cut has shown with its PID keeps it, however young it is. */
static __always_inline void usage_keep_pid(struct scratch *scratch, const struct process_info *info)
{
    if (info && info->read_at && info->began <= state.usage_pass)
        scratch->key.labels.pid = scratch->pid;
}

/* At an exec, before it is named anew. The moment since a mere fork counts for the new program. */
static __always_inline void usage_end_program(struct scratch *scratch,
                                              const struct process_info *info, __u64 task)
{
    if (!info || !info->comm[0])
        return;
    usage_keep_pid(scratch, info);
    __builtin_memcpy(scratch->key.labels.process, info->comm, COMM_BYTES);
    usage_charge_thread(scratch, task);
    usage_read_process(scratch, task, 0, bpf_ktime_get_ns());
}

/* As the kernel frees a thread: charges what it has used since its exit began. */
int usage_forget_thread(__u64 task);
