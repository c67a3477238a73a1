/*
 * Run once, as the first window starts: opens a wait for each thread that is off the CPU. The one
 * that someone came to look at is usually stuck already.
 */
#include "profiles/replies.h"
#include "profiles/sleeps.h"
#include "profiles/wait_stacks.h"
#include "select/scope.h"
#include "unwind/user_stack.h"

static __always_inline void sleeper_copy_stack(struct scratch *scratch, struct task_struct *task)
{
    struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 first = arch_stack_pointer(task_user_registers(task)) & -(1ULL << PAGE_SHIFT);

    scratch->walk.copied_from = first | 1;
    if (!copy || !task->mm)
        return;
    copy->bytes = 0;
    for (__u32 at = 0; at < sizeof(copy->memory); at += 1 << PAGE_SHIFT) {
        if (!task_read_user(task, copy->memory + at, 1 << PAGE_SHIFT, first + at))
            break;
        copy->bytes = at + (1 << PAGE_SHIFT);
    }
}

struct sleeper {
    struct scratch *scratch;
    struct task_struct *task;
};

/* A step is made again after each read that it lacked. */
static long sleeper_step(__u32 index, struct sleeper *sleeper)
{
    struct scratch *scratch = sleeper->scratch;
    struct replay *replay = map_at(replays, 0);
    const struct stack_copy *stack = map_at(stack_copies, 0);

    if (!replay || !stack)
        return 1;
    replay->before = scratch->language.at;
    replay->wanted = false;
    const enum step step = language_step(scratch, true);
    struct replayed_read *read = &replay->reads[at_most(replay->copied, REPLAYED_READS - 1)];

    if (replay->wanted) {
        read->failed =
            !stack->bytes || bpf_copy_from_user_task(read->data, at_most(read->bytes, LONGEST_READ),
                                                     (void *)read->address, sleeper->task, 0);
        replay->copied++;
        scratch->language.at = replay->before;
        scratch->language.file = scratch->language.frames_bytes = 0;
        return 0;
    }
    replay->copied = 0;
    functions_take(scratch, step);
    return scratch->language.phase != PHASE_WALKING;
}

static __always_inline void sleeper_walk_functions(struct scratch *scratch,
                                                   struct task_struct *task)
{
    bpf_loop(LANGUAGE_STEPS * (REPLAYED_READS + 1), sleeper_step, &(struct sleeper){scratch, task},
             0);
}

static __always_inline void sleeper_enter(struct scratch *scratch, struct task_struct *task,
                                          enum wait_kind kind)
{
    const enum wait_state wait_state = sleep_state(task->__state);
    const __u64 waiter = waiter_of(task, kind);

    if (!sleep_counts_as(task, kind, wait_state))
        return;
    sleep_describe(scratch, task, kind, wait_state);
    reply_note(scratch, task, task);
    if (wait_prepare(scratch, task, STAMP_SWITCHES, state.sides[0].start.monotonic)) {
        path_note_task(scratch);
        frames_take_kernel(
            scratch, bpf_get_task_stack(task, frames_kernel_room(scratch), KERNEL_FRAMES * 8, 0));
        sleeper_copy_stack(scratch, task);
        callchain_add_user_by(scratch, task, task_user_registers(task), sleeper_walk_functions);
        wait_stack_keep(scratch, 0, 0);
    }
    /* If it has run meanwhile, the switch has it. */
    if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) &&
        scratch->wait.stamp == task_stamp(task, STAMP_SWITCHES) && waiter_find(waiter) < 0)
        wait_open(scratch, waiter_claim_any(waiter));
}

SEC("iter.s/task")
int aggprof_sleepers(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;

    if (!task || task->exit_state || !scope_includes(task))
        return 0;
    struct scratch *scratch = scratch_try();
    if (!scratch)
        return 0;
    scratch->side = 0;
    sleeper_enter(scratch, task, WAIT_OFFCPU);
    sleeper_enter(scratch, task, WAIT_FUTEX);
    scratch_release(scratch);
    return 0;
}
