/* The one filter evaluator, and the facts that all kinds of event have in common. */
#pragma once

#include "filter.h"
#include "task.h"

/* Whether the profile's filter keeps an event. It updates facts->held. */
bool filter_passes(__u32 profile, struct facts *facts);

/* A TERM_BIT for each term that the profile's filter uses; 0 if it has none. */
static __always_inline __u32 filter_terms(__u32 profile)
{
    return profile_settings(profile)->terms;
}

#define FACT(facts, term, value)               \
    do {                                       \
        if ((facts)->present & TERM_BIT(term)) \
            (facts)->values[term] = (value);   \
    } while (0)

static __always_inline __u64 task_comm_hash(struct task_struct *task)
{
    __u64 comm[COMM_BYTES / 8] = {0};

    bpf_core_read_str(comm, sizeof(comm), &task->comm);
    return hash_piece(CAPTURE_KEY, CAPTURE_KEY.seed,
                      &(union hash_piece){.words = {comm[0], comm[1]}});
}

/* Fills in those that facts->present asks for. */
static __always_inline void facts_of_task(struct facts *facts, struct task_struct *task)
{
    FACT(facts, TERM_TIME, bpf_ktime_get_ns());
    FACT(facts, TERM_CPU, bpf_get_smp_processor_id());
    FACT(facts, TERM_TASK,
         (__u64)task_visible_id(task->group_leader) << 32 | task_visible_id(task));
    FACT(facts, TERM_CREDENTIALS, (__u64)task->real_cred->gid.val << 32 | task->real_cred->uid.val);
    FACT(facts, TERM_CGROUP, cgroup_matches(cgroup_of(task)));
    FACT(facts, TERM_COMM, task_comm_hash(task));
}
