/* Run after a swap: gives the retired side its part of each open wait, and drops the stale ones. */
#include "profiles/wakes.h"
#include "tables/carry.h"
#include "tables/open_waits.h"

/* The task of the scratch's wait may be gone, so nothing about it can be read directly. */
__noinline bool sweep_is_stale(struct scratch *scratch)
{
    if (!scratch)
        return false;
    const struct wait *wait = &scratch->wait;
    struct task_struct *task = AT(task_struct, wait->task);
    struct pt_regs *regs = &scratch->saved_registers;

    task_copy_user_registers(task, regs);
    if (TASK_STAMP(BPF_CORE_READ, task, regs, wait->stamp_kind) != wait->stamp)
        return true;
    /* A kernel thread never enters the kernel anew, but it waits for work as for no lock. */
    const __u32 task_state = BPF_CORE_READ(task, __state);
    return (task_state & TASK_DEAD) ||
           (wait->stamp_kind == STAMP_ENTRY && (BPF_CORE_READ(task, flags) & PF_KTHREAD) &&
            (task_state & (TASK_INTERRUPTIBLE | TASK_NOLOAD)));
}

__noinline int sweep_note_wake(struct scratch *scratch)
{
    if (scratch)
        wake_note(&scratch->wait, AT(task_struct, scratch->wait.task), bpf_ktime_get_ns());
    return 0;
}

struct sweep {
    struct scratch *scratch;
    __u32 first, retired;
};

static long sweep_slot(__u32 index, struct sweep *sweep)
{
    struct scratch *scratch = sweep->scratch;
    const __u32 slot = sweep->first + index;
    /* Most slots are free, and a waiter is far less memory to go through than a wait. */
    struct wait *wait = waiter_has_slot(slot) ? map_at(waits, slot) : NULL;
    /* Pairs with wait_publish and wait_free. */
    const __u64 charged = wait ? LOAD_ACQUIRE(wait->charged) : 0;

    if (!charged || (charged & 1) != sweep->retired)
        return 0;
    /* The copy is good if `charged` is still the same afterwards: no two waits share a time. */
    scratch->wait = *wait;
    const bool stale = IS_OPEN(charged) && sweep_is_stale(scratch);
    const __u64 end = side_end(sweep->retired);
    const __u64 next = stale ? CLOSING | sweep->retired : (end & ~1ULL) | !sweep->retired;

    if (IS_OPEN(charged) && !stale)
        sweep_note_wake(scratch);
    wait->row = NO_ROW; /* harmless even if the slot is another wait's by now */
    scratch->side = !sweep->retired;
    if (IS_OPEN(charged) && !stale)
        carry_wait(scratch);
    if (!IS_OPEN(charged) ||
        __sync_val_compare_and_swap(&wait->charged, charged, next) != charged) {
        state.sweep_raced = true;
    } else if (stale) {
        counters_add_lost(sweep->retired, scratch->wait.key.labels.profile, LOST_NO_END, 1);
        wait_free(wait, slot);
    } else {
        if (scratch->wait.woken && scratch->wait.woken <= end)
            __sync_val_compare_and_swap(&wait->woken, 0, scratch->wait.woken);
        scratch->side = sweep->retired;
        wait_charge(scratch, charged & ~1ULL, end, false);
    }
    return 0;
}

/*
 * Looks at SWEEP_STEP slots. The arguments are the first of them and the retired side. Returns 0 if
 * it could not run just now.
 */
SEC("raw_tp")
int aggprof_sweep(struct bpf_raw_tracepoint_args *context)
{
    struct sweep sweep = {scratch_try(), context->args[0], context->args[1] & 1};

    if (!sweep.scratch)
        return 0;
    bpf_loop(SWEEP_STEP, sweep_slot, &sweep, 0);
    scratch_release(sweep.scratch);
    return 1;
}
