/*
 * Gives waits their stacks within a budget. They can come a million times a second, and a walk
 * takes microseconds. Past the budget, walks are made at random, and the other waits borrow the
 * stack last walked at the same site. A site that is new still gets a walk of its own.
 */
#pragma once

#include "tables/paths.h"
#include "unwind/frames.h"

/* With each step of debt, half as many waits are walked. */
#define DEBT_STEP_BITS 28
/* Walks that matter more than most are let off this many steps. */
#define GRACE_STEPS 16
#define GLANCE_WORDS 32

/* The time up to which this CPU has spent its budget. */
struct paid_until_map {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __s64);
};
__weak struct paid_until_map paid_until SEC(".maps");

/*
 * Too large for the BPF stack. A program that interrupts another here spoils that one's glance,
 * which makes its site a new one.
 */
struct glances_map {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[GLANCE_WORDS]);
};
__weak struct glances_map glances SEC(".maps");

/* Whether the budget allows a walk now, with `grace` steps of debt let off. */
static __always_inline bool walk_draws(__u64 now, __s64 grace)
{
    const __s64 *paid = map_at(paid_until, 0);
    const __s64 halvings = paid ? ((*paid - (__s64)now) >> DEBT_STEP_BITS) - grace : 0;

    return halvings <= 0 ||
           (halvings < 32 && !(hash_mix(HASH_SEED, now) & ((1ULL << halvings) - 1)));
}

/* Whether the budget gives a wait that begins now a walk of its own. */
static __always_inline bool walk_is_due(__u64 now)
{
    return walk_draws(now, 0);
}

/* Settles the key's stack without a walk, if the budget says so. `site` is as from walk_site. */
bool walk_borrow(struct scratch *scratch, __u64 site, __u64 now);

/* Stores the stack that was just walked, offers it to later waits, and pays for it; unless `site`
 * is 0. */
int walk_keep(struct scratch *scratch, __u64 site, __u64 started);

/* A hash of the return addresses into the program that lie near the top of the user stack. */
static __always_inline __u64 walk_glance(__u64 sp, __u64 code, __u64 code_size)
{
    __u64 *words = map_at(glances, 0);
    __u64 hash = 0;

    if (!words || !settings.user_memory ||
        bpf_probe_read_user(words, GLANCE_WORDS * sizeof(*words), (void *)sp))
        return 0;
#pragma unroll
    for (__u32 i = 0; i < GLANCE_WORDS; i++) {
        const __u64 offset = words[i] - code;
        __u64 inside = (offset - code_size) & ~offset;

        barrier_var(inside); /* no branch, or the verifier would try every combination */
        hash +=
            (offset & (__u64)((__s64)inside >> 63)) * (0x9e3779b9U * (i + 1) * (i + 7) >> 1 | 1);
        barrier_var(hash); /* or the compiler keeps every term on the stack */
    }
    return hash;
}

/* Cheap signs of where the current task is. Waits that agree on them mostly share a stack. */
static __always_inline __u64 walk_place(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const struct mm_struct *mm = task->mm;
    const __u64 glance =
        mm && !(task->flags & PF_KTHREAD)
            ? walk_glance(arch_stack_pointer(regs), mm->start_code, mm->end_code - mm->start_code)
            : 0;

    return hash_mix(arch_entry_hash(regs) + task->pid, glance);
}

/* A place, with what the wait is for. */
static __always_inline __u64 walk_site(const struct scratch *scratch, __u64 place)
{
    const struct row_key *key = &scratch->key;

    return hash_mix(hash_mix(place, key->lock_flags | key->state << 8),
                    key->lock + side_sequence(scratch->side));
}

static __always_inline void walk_make(void *context, struct scratch *scratch,
                                      struct task_struct *task, __u64 site, __u64 now)
{
    frames_add_kernel(scratch, context);
    frames_add_user(scratch, task, task_user_registers(task));
    walk_keep(scratch, site, now);
}

/* For the current task's wait, whose key is complete but for its stack. */
static __always_inline void walk_or_borrow(void *context, struct scratch *scratch,
                                           struct task_struct *task, __u64 place, __u64 now)
{
    const __u64 site = walk_site(scratch, place);

    path_note_cgroup(scratch);
    if (!walk_borrow(scratch, site, now))
        walk_make(context, scratch, task, site, now);
}
