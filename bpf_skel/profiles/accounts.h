/* Reads the accounts that the kernel keeps of a task. One that it was built without reads as 0. */
#pragma once

#include "tables/processes.h"
#include "usage_tables.h"

#define MOST_CPU_GROUPS 16 /* above one task */

/* A bit for each such figure. */
static __always_inline __u32 accounts_lacking(void)
{
    const bool delay = bpf_core_field_exists(struct sched_info, run_delay);
    const bool io = bpf_core_field_exists(struct task_io_accounting, write_bytes);

    return (delay ? 0 : 1 << USAGE_RUNQUEUE | 1 << USAGE_THROTTLED) |
           (io ? 0 : 1 << USAGE_READ_BYTES | 1 << USAGE_WRITE_BYTES);
}

static __always_inline __u64 account_of_thread(struct task_struct *task, enum usage_figure figure)
{
    if (accounts_lacking() >> figure & 1)
        return 0;
    if (figure == USAGE_CPU)
        return BPF_CORE_READ(task, se.sum_exec_runtime);
    if (figure == USAGE_MAJOR_FAULTS)
        return BPF_CORE_READ(task, maj_flt);
    if (figure == USAGE_RUNQUEUE)
        return BPF_CORE_READ(task, sched_info.run_delay);
    return figure == USAGE_READ_BYTES ? BPF_CORE_READ(task, ioac.read_bytes)
                                      : BPF_CORE_READ(task, ioac.write_bytes);
}

/* For how long its cgroup and those above it have been held to a quota, summed over the CPUs. */
static __always_inline __u64 account_throttled(struct task_struct *task)
{
    struct task_group *group = NULL;
    __u64 time = 0;

    if (!bpf_core_field_exists(group->cfs_bandwidth.throttled_time))
        return 0;
    group = BPF_CORE_READ(task, sched_task_group);
#pragma nounroll
    for (int level = 0; group && level < MOST_CPU_GROUPS; level++) {
        time += BPF_CORE_READ(group, cfs_bandwidth.throttled_time);
        group = BPF_CORE_READ(group, parent);
    }
    return time;
}

/* Each CPU may hold back a few dozen pages, so the sum can be below zero. */
static __always_inline __u64 account_pages(struct mm_struct *mm, enum memory_counter counter)
{
    const struct mm_struct___6_1 *old = (void *)mm;
    const void *place =
        bpf_core_field_exists(old->rss_stat)
            ? (void *)mm + bpf_core_field_offset(old->rss_stat) + counter * sizeof(__u64)
            : (void *)mm + bpf_core_field_offset(mm->rss_stat) +
                  counter * bpf_core_type_size(struct percpu_counter) +
                  bpf_core_field_offset(struct percpu_counter, count);
    __s64 pages = 0;

    kernel_read(&pages, sizeof(pages), place);
    return pages > 0 ? pages : 0;
}

/*
 * Updates a reading. Without `mm`, which is gone by the time of an exec and on older kernels of an
 * exit, all that is left is the process's high-water mark. If that has risen, it is the reading.
 */
static __always_inline void account_memory(struct memory_reading *reading, struct task_struct *task,
                                           struct mm_struct *mm)
{
    const __u64 mark = mm ? BPF_CORE_READ(mm, hiwater_rss) : BPF_CORE_READ(task, signal, maxrss);

    if (mm) {
        reading->rss = account_pages(mm, MM_FILEPAGES) + account_pages(mm, MM_ANONPAGES) +
                       account_pages(mm, MM_SHMEMPAGES);
        reading->swap = account_pages(mm, MM_SWAPENTS);
        reading->high_water = mark > reading->rss ? mark : reading->rss;
    } else if (mark > reading->earlier_high_water && mark > reading->high_water) {
        reading->rss = reading->high_water = mark;
    }
}

/* The OOM killer also marks a process that is ending anyway, to let it have reserves. */
static __always_inline bool account_was_oom_killed(struct task_struct *task)
{
    return BPF_CORE_READ(task, signal, oom_mm) &&
           BPF_CORE_READ(task, signal, group_exit_code) == SIGNAL_KILL;
}
