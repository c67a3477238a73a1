/* The `offcpu` and `futex` profiles: a wait lasts from one switch of a task to its next. */
#include "profiles/wait_cache.h"
#include "select/scope.h"

#define FUTEX_COMMAND_MASK 0x7f
/* WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2 */
#define FUTEX_WAITS (1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 13)
#define RWSEM_WRITER_OR_WAITERS 3

static __always_inline bool kind_is_on(enum wait_kind kind)
{
    return settings.wait_profiles[kind] < PROFILES;
}

static __always_inline enum wait_state state_of(__u32 task_state)
{
    if (!task_state)
        return STATE_RUNQUEUE;
    return (task_state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE
               ? STATE_DISK
               : STATE_SLEEP;
}

/* From the registers saved at entry, as a hook on system calls would tax every one on the host. */
static __always_inline bool task_is_in_futex_wait(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const long call = (task->flags & PF_KTHREAD) ? -1 : arch_system_call(regs);
    const __u32 command = arch_argument(regs, 1) & FUTEX_COMMAND_MASK;

    if (call == SYSTEM_CALL_RESTART) /* a timed wait that a stop signal broke into */
        return task->restart_block.futex.uaddr &&
               (__u64)BPF_CORE_READ(task, restart_block.futex.uaddr) == arch_argument(regs, 0);
    return call == SYSTEM_CALL_FUTEX_WAITV || call == SYSTEM_CALL_FUTEX_WAIT ||
           (call == SYSTEM_CALL_FUTEX && command < 32 && (FUTEX_WAITS >> command & 1));
}

static __always_inline bool task_waits_as(struct task_struct *task, enum wait_kind kind,
                                          enum wait_state wait_state)
{
    return kind_is_on(kind) &&
           (kind == WAIT_OFFCPU || (wait_state == STATE_SLEEP && task_is_in_futex_wait(task)));
}

static __always_inline __u32 futex_instance(struct task_struct *task)
{
    return wait_instance(hash_mix(arch_argument(task_user_registers(task), 0), task->tgid));
}

static __always_inline void sleep_describe(struct scratch *scratch, struct task_struct *task,
                                           enum wait_kind kind, enum wait_state wait_state)
{
    scratch_reset(scratch);
    task_describe(scratch, task, settings.wait_profiles[kind]);
    if (kind == WAIT_FUTEX) {
        scratch->facts.values[TERM_ADDR] = arch_argument(task_user_registers(task), 0);
        scratch->key.instance = futex_instance(task);
    } else {
        scratch->key.state = wait_state;
    }
}

static __always_inline void sleep_begin(void *context, struct task_struct *task,
                                        enum wait_kind kind, enum wait_state wait_state, __u64 now)
{
    if (!task_waits_as(task, kind, wait_state))
        return;
    struct onset onset = {now, waiter_of(task, kind), .mark_kind = MARK_SWITCHES};
    const int earlier = wait_find(onset.waiter);

    if (earlier >= 0)
        wait_abandon(earlier);
    onset_sign(&onset, task,
               kind == WAIT_FUTEX ? sign(futex_instance(task) + 1ULL, 13) : sign(wait_state, 14));
    if (shortcut_begin(&onset, task))
        return;
    struct scratch *scratch = scratch_take(onset.side, settings.wait_profiles[kind]);

    if (!scratch)
        return;
    sleep_describe(scratch, task, kind, wait_state);
    wait_begin(context, scratch, task, &onset);
    scratch_release(scratch);
}

static __always_inline void sleep_end(struct task_struct *task, enum wait_kind kind, __u64 now)
{
    const int slot = kind_is_on(kind) ? wait_find(waiter_of(task, kind)) : -1;
    struct wait *open = map_at(waits, slot);

    if (!open)
        return;
    /* If not, a switch was skipped, or the ID is another task's by now. */
    const bool same = open->mark == wait_mark(task, MARK_SWITCHES);

    if (same && shortcut_end(open, slot, now))
        return;
    struct scratch *scratch = same ? scratch_try() : NULL;

    if (!scratch) {
        wait_abandon(slot);
        return;
    }
    if (wait_take(scratch, slot))
        wait_end(scratch, slot, now);
    scratch_release(scratch);
}

SEC("tp_btf/sched_switch")
int aggprof_switch(__u64 *arguments)
{
    struct task_struct *previous = AT(task_struct, arguments[1]);
    struct task_struct *next = AT(task_struct, arguments[2]);
    const __u32 task_state = (bool)arguments[0] /* preempted */ ? 0 : arguments[3];
    const bool leaves =
        state.counting && previous->pid && !(arguments[3] & TASK_DEAD) && scope_includes(previous);
    /* A task can be moved out of a cgroup while it sleeps, but never out of a process tree. */
    const bool arrives = next->pid && (!settings.scope_tree || scope_is_marked(next->tgid));

    if (!leaves && !arrives)
        return 0;
    const __u64 now = bpf_ktime_get_ns();
    if (leaves) {
        sleep_begin(arguments, previous, WAIT_OFFCPU, state_of(task_state), now);
        sleep_begin(arguments, previous, WAIT_FUTEX, state_of(task_state), now);
    }
    if (arrives) {
        sleep_end(next, WAIT_OFFCPU, now);
        sleep_end(next, WAIT_FUTEX, now);
    }
    return 0;
}

SEC("tp_btf/sched_waking")
int aggprof_waking(__u64 *arguments)
{
    struct task_struct *task = AT(task_struct, arguments[0]);

    if (settings.scope_tree && !scope_is_marked(task->tgid))
        return 0;
    struct wait *wait = map_at(waits, wait_find(waiter_of(task, WAIT_OFFCPU)));
    if (wait && !wait->woken && wait->key.state != STATE_RUNQUEUE)
        wait->woken = bpf_ktime_get_ns();
    return 0;
}

/* Copying takes the task's mmap_lock, which may be the very thing that it is stuck on. */
static __always_inline void stack_copy(struct scratch *scratch, struct task_struct *task)
{
    struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 first = arch_stack_pointer(task_user_registers(task)) & -(1ULL << PAGE_SHIFT);
    __u64 lock = 0;

    scratch->copied_from = first | 1;
    if (!copy || !task->mm)
        return;
    copy->bytes = 0;
    bpf_core_read(&lock, sizeof(lock), &task->mm->mmap_lock.count);
    for (__u32 at = 0; at < sizeof(copy->memory) && !(lock & RWSEM_WRITER_OR_WAITERS);
         at += 1 << PAGE_SHIFT) {
        if (bpf_copy_from_user_task(copy->memory + at, 1 << PAGE_SHIFT, (void *)(first + at), task,
                                    0))
            break;
        copy->bytes = at + (1 << PAGE_SHIFT);
    }
}

static __always_inline void asleep_enter(struct scratch *scratch, struct task_struct *task,
                                         enum wait_kind kind)
{
    const enum wait_state wait_state = state_of(task->__state);
    const __u64 waiter = waiter_of(task, kind);

    if (!task_waits_as(task, kind, wait_state))
        return;
    sleep_describe(scratch, task, kind, wait_state);
    if (wait_prepare(scratch, task, MARK_SWITCHES, state.sides[0].start.monotonic)) {
        path_note_cgroup(scratch);
        frames_take_kernel(
            scratch, bpf_get_task_stack(task, frames_kernel_room(scratch), KERNEL_FRAMES * 8, 0));
        stack_copy(scratch, task);
        frames_add_user(scratch, task, task_user_registers(task));
        walk_keep(scratch, 0, 0);
    }
    /* If it has run meanwhile, the switch has it. */
    if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) &&
        scratch->wait.mark == wait_mark(task, MARK_SWITCHES) && wait_find(waiter) < 0)
        wait_open(scratch, wait_claim(waiter));
}

/* Run once, as the first window starts: the thread that someone came to look at is stuck already.
 */
SEC("iter.s/task")
int aggprof_asleep(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;

    if (!task || task->exit_state || !scope_includes(task))
        return 0;
    struct scratch *scratch = scratch_try();
    if (!scratch)
        return 0;
    scratch->side = 0;
    asleep_enter(scratch, task, WAIT_OFFCPU);
    asleep_enter(scratch, task, WAIT_FUTEX);
    scratch_release(scratch);
    return 0;
}
