/*
 * Gives waits their stacks within a budget. They can come a million times a second, and a walk
 * takes microseconds. Past the budget, walks are made at random, and the other waits borrow the
 * stack last walked at the same site. A site that is new still gets a walk of its own.
 */
#pragma once

#include "profiles/budget.h"
#include "profiles/callchain.h"
#include "tables/paths.h"
#include "tables/sides.h"

#define STACK_TOP_WORDS 32
#define KERNEL_IMAGE_BYTES (1ULL << 30) /* with the room that it is placed in at random */

/* What is known of a wait's length as it gets its stack. */
enum length {
    LENGTH_ANY,
    LENGTH_SHORT, /* and it was sampled, so its account pays for what it needs */
    LENGTH_LIKELY_LONG,
    LENGTH_LONG
};

/*
 * Too large for the BPF stack. A program that interrupts another here spoils that one's copy,
 * which makes its site a new one.
 */
struct stack_top {
    __u64 words[STACK_TOP_WORDS];
    volatile __u64 hash; /* in a register, the verifier would try every combination of words */
};

PER_CPU_ARRAY(stack_tops, struct stack_top, 1);

/* Settles the key's stack without a walk, if the budget says so. */
bool wait_stack_borrow(struct scratch *scratch, __u64 site, __u64 now, enum length length);

/* Stores the stack that was just walked. Unless `site` is 0, offers it there and pays for it,
 * or leaves that to the wait's own account. */
int wait_stack_keep(struct scratch *scratch, __u64 site, __u64 started);

/*
 * A hash of the words of a stack's top that point into some code. It needs no key: it only tells
 * the sites of one thread apart, which that thread could blur anyway.
 */
static __always_inline __u64 wait_stack_hash(struct stack_top *top, __u64 code, __u64 code_size)
{
    top->hash = 0;
#pragma unroll
    for (__u32 i = 0; i < STACK_TOP_WORDS; i++)
        if (top->words[i] - code < code_size)
            top->hash = top->hash * 0x1000193 + top->words[i] + i;
    return top->hash;
}

static __always_inline __u64 wait_stack_hash_top(__u64 sp, __u64 code, __u64 code_size)
{
    struct stack_top *top = map_at(stack_tops, 0);

    if (!top || !settings.user_memory ||
        bpf_probe_read_user(top->words, sizeof(top->words), (void *)sp))
        return 0;
    return wait_stack_hash(top, code, code_size);
}

/* A tracepoint's arguments lie at the top of the kernel's stack. */
static __always_inline __u64 wait_stack_hash_kernel_top(void *context)
{
    struct stack_top *top = map_at(stack_tops, 0);

    if (!top || bpf_probe_read_kernel(top->words, sizeof(top->words), context))
        return 0;
    return wait_stack_hash(top, ARCH_KERNEL_IMAGE, KERNEL_IMAGE_BYTES);
}

/* A cheap hash of where the current task is. Waits that agree on it mostly share a stack. */
static __always_inline __u64 wait_stack_place(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const struct mm_struct *mm = task->mm;
    const __u64 top = mm && !(task->flags & PF_KTHREAD)
                          ? wait_stack_hash_top(arch_stack_pointer(regs), mm->start_code,
                                                mm->end_code - mm->start_code)
                          : 0;

    return keyed_mix(arch_entry_hash(regs) + task->pid, top) + functions_place(task);
}

/* A site is a place, with what the wait is for. */
static __always_inline __u64 wait_stack_site(const struct scratch *scratch, __u64 place)
{
    const struct labels *labels = &scratch->key.labels;

    return keyed_mix(keyed_mix(place, labels->lock_flags | labels->state << 8),
                     labels->lock + side_sequence(scratch->side));
}

static __always_inline void wait_stack_walk(void *context, struct scratch *scratch,
                                            struct task_struct *task, __u64 site, __u64 now)
{
    callchain_add(scratch, context, task);
    if (scratch->language.entry.sp)
        functions_note_entry(scratch, arch_entry_hash(task_user_registers(task)));
    wait_stack_keep(scratch, site, now);
}

/* For the current task's wait, whose key is complete but for its stack. */
static __always_inline void wait_stack_get(void *context, struct scratch *scratch,
                                           struct task_struct *task, __u64 place, __u64 now,
                                           enum length length)
{
    const __u64 site = wait_stack_site(scratch, place);

    path_note_task(scratch);
    if (!wait_stack_borrow(scratch, site, now, length))
        wait_stack_walk(context, scratch, task, site, now);
}
