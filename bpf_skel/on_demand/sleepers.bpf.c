/*
 * Opens waits for threads that are off the CPU, one kind in each pass. As the first window starts
 * that is for all of them: the one that someone came to look at is usually stuck already. Before
 * each cut it is for those whose timed wait has become long.
 */
#include "profiles/lock_labels.h"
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

/* It is read anew after the walk, or the verifier would go through that once for each kind. */
static __always_inline enum wait_kind sleepers_kind(void)
{
    return at_most(LOAD_ONCE(state.sleepers_kind), WAIT_KINDS - 1);
}

static __always_inline void sleeper_walk(struct scratch *scratch, struct task_struct *task)
{
    path_note_task(scratch);
    if (state.sleepers_deadline && bpf_ktime_get_ns() > state.sleepers_deadline) {
        scratch->degraded |= 1 << DEGRADED_NO_WALK;
        return;
    }
    frames_take_kernel(scratch,
                       bpf_get_task_stack(task, frames_kernel_room(scratch), KERNEL_FRAMES * 8, 0));
    sleeper_copy_stack(scratch, task);
    callchain_add_user_by(scratch, task, task_user_registers(task), sleeper_walk_functions);
    wait_stack_keep(scratch, 0, 0);
}

/* Starts the scratch's wait, from a timed one unless that is NULL. False if there is none. */
static __always_inline bool sleeper_describe(struct scratch *scratch, struct task_struct *task,
                                             enum wait_kind kind, const struct timed_wait *timed)
{
    const enum wait_state wait_state = timed ? timed->sleep.state : sleep_state(task->__state);

    if (timed && kind == WAIT_LOCK) {
        lock_describe(scratch, task, timed->lock.address, timed->lock.flags, timed->lock.owner);
    } else if (timed || sleep_counts_as(task, kind, wait_state)) {
        sleep_describe(scratch, task, kind, wait_state);
        reply_note(scratch, task, task);
        if (timed)
            scratch->wait.run_delay = timed->sleep.run_delay;
    } else {
        return false;
    }
    wait_prepare(scratch, task, kind == WAIT_LOCK ? STAMP_ENTRY : STAMP_SWITCHES,
                 timed ? timed->began : state.sides[0].start.monotonic);
    return !timed || (timed->stamp == scratch->wait.stamp && (scratch->wait.began & TIMED_WAITING));
}

/*
 * The task may end its wait at any moment. It takes the timed one if it can, and else finds the
 * open one, which is therefore there first.
 */
static __always_inline void sleeper_open(struct scratch *scratch, struct task_struct *task)
{
    const enum wait_kind kind = sleepers_kind();
    struct timed_wait *timed = timed_wait_of(task, kind);
    const __u64 waiter = waiter_of(task, kind);

    /* If it has run meanwhile, the switch has it. */
    if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) || waiter_find(waiter) >= 0 ||
        scratch->wait.stamp !=
            (kind == WAIT_LOCK ? task_stamp(task, STAMP_ENTRY) : task_stamp(task, STAMP_SWITCHES)))
        return;
    const int slot = waiter_claim_any(waiter);

    if (!timed || !state.sleepers_deadline) {
        wait_open(scratch, slot);
    } else if (slot >= 0) {
        scratch->wait.woken = timed->woken;
        wait_open(scratch, slot);
        if (!timed_wait_take(timed, scratch->wait.began)) {
            wait_withdraw(slot);
            return;
        }
        if (kind != WAIT_LOCK)
            timed->sleep.user = 0;
        timed_wait_free(timed);
    }
}

SEC("iter.s/task")
int aggprof_sleepers(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    const enum wait_kind kind = sleepers_kind();

    if (!task || task->exit_state)
        return 0;
    const struct timed_wait *timed = timed_wait_of(task, kind);

    /* Pairs with the stores that complete a timed wait. */
    if (timed && LOAD_ACQUIRE(timed->waiter) != waiter_of(task, kind))
        timed = NULL;
    if (state.sleepers_deadline ? !timed || bpf_ktime_get_ns() < timed->began + LONG_WAIT_NS
                                : timed || !scope_includes(task))
        return 0;
    struct scratch *scratch = scratch_try();

    if (!scratch)
        return 0;
    scratch->side = side_active();
    if (sleeper_describe(scratch, task, kind, timed)) {
        if (!scratch->wait.rejected)
            sleeper_walk(scratch, task);
        sleeper_open(scratch, task);
    }
    scratch_release(scratch);
    return 0;
}
