#include "tables/open_waits.h"
#include "tables/carry.h"

__noinline int wait_claim(__u64 waiter)
{
    const __u32 index = bucket_of(waiter);
    struct bucket *bucket = map_at(waiters, index);

    for (__u32 i = 0; bucket && i < WAIT_BUCKET; i++)
        if (!bucket->waiters[i] && !__sync_val_compare_and_swap(&bucket->waiters[i], 0, waiter))
            return (int)(index * WAIT_BUCKET + i);
    return -1;
}

__noinline int wait_open(struct scratch *scratch, int slot)
{
    struct wait *wait = map_at(waits, slot);

    if (!scratch)
        return 0;
    if (!wait)
        return row_count_lost(scratch->side, scratch->key.profile, LOST_NO_ROOM, 1);
    scratch->wait.charged = 0;
    scratch->wait.degraded = scratch->degraded;
    scratch->wait.key = scratch->key;
    *wait = scratch->wait;
    barrier();
    wait->charged = wait_first_charged(scratch->wait.began, scratch->side);
    return 0;
}

/* Makes the wait the caller's to finish, and returns its `charged`; 0 if it is not open. */
static __always_inline __u64 wait_close(struct wait *wait)
{
    for (int race = 0; race < RACES; race++) {
        const __u64 charged = *(volatile __u64 *)&wait->charged;

        if (!IS_OPEN(charged))
            break;
        if (wait_close_from(wait, charged))
            return charged;
    }
    return 0;
}

__noinline bool wait_take(struct scratch *scratch, int slot)
{
    struct wait *wait = map_at(waits, slot);
    const __u64 charged = scratch && wait ? wait_close(wait) : 0;

    if (!charged)
        return false;
    scratch->wait = *wait;
    scratch->wait.charged = charged;
    return true;
}

__noinline int wait_abandon(int slot)
{
    struct wait *wait = map_at(waits, slot);

    if (wait && wait_close(wait)) {
        row_count_lost(side_active(), wait->key.profile, LOST_NO_END, 1);
        wait_free(wait, slot);
    }
    return 0;
}

/* Adds `part` of a wait that has lasted `whole` so far to the scratch's side. */
__noinline int wait_add(struct scratch *scratch, __u64 part, __u64 whole, bool ended, bool ready)
{
    if (!scratch)
        return 0;
    const struct wait *wait = &scratch->wait;
    const __u32 profile = wait->key.profile;
    bool kept = !wait->rejected;

    if (kept && (filter_terms(profile) & TERM_BIT(TERM_WEIGHT))) {
        scratch->facts.known = TERM_BIT(TERM_WEIGHT);
        scratch->facts.held = wait->held;
        scratch->facts.values[TERM_WEIGHT] = whole;
        kept = filter_passes(profile, &scratch->facts);
    }
    if (!kept)
        return ended ? row_count_filtered(scratch->side, profile) : 0;
    scratch->key = wait->key;
    if (ready)
        scratch->key.state = STATE_RUNQUEUE;
    scratch->degraded = wait->degraded;
    scratch->length = 0; /* its stack and cgroup are in the side already */
    scratch->cgroup = 0;
    scratch->sum =
        ended ? (struct sum){.count = 1, .total = part, .inverse_min = ~whole, .max = whole}
              : (struct sum){.total = part, .open = 1};
    return row_count(scratch);
}

/* Charges [from, until). Once a sleeping task has been woken, it is in a second wait, for a CPU. */
static __always_inline void wait_charge(struct scratch *scratch, __u64 from, __u64 until,
                                        bool ended)
{
    const __u64 began = scratch->wait.began, woken = scratch->wait.woken;
    const bool ready = woken > began && woken <= until;

    if (from < began)
        from = began;
    if (until < from)
        return;
    if (ready && from < woken) {
        wait_add(scratch, woken - from, woken - began, true, false);
        from = woken;
    }
    wait_add(scratch, until - from, until - (ready ? woken : began), ended, ready);
}

__noinline int wait_end(struct scratch *scratch, int slot, __u64 now)
{
    struct wait *wait = map_at(waits, slot);

    if (!scratch || !wait)
        return 0;
    __u64 from = scratch->wait.charged & ~1ULL;
    scratch->side = scratch->wait.charged & 1;
    const __u64 end = side_end(scratch->side);
    if (end && now >= end) { /* a cut has come, and its sweep has not got this far */
        wait_charge(scratch, from, end, false);
        scratch->side ^= 1;
        carry_wait(scratch);
        from = end;
    }
    wait_charge(scratch, from, now > from ? now : from, true);
    wait_free(wait, slot);
    return 0;
}

/* Its task may be gone, so nothing about it can be read directly. */
__noinline bool wait_is_stale(const struct wait *wait)
{
    if (!wait)
        return false;
    struct task_struct *task = AT(task_struct, wait->task);
    struct pt_regs regs = {};

    bpf_probe_read_kernel(&regs, sizeof(regs), BPF_CORE_READ(task, stack) + state.registers_offset);
    if (WAIT_MARK(BPF_CORE_READ, task, &regs, wait->mark_kind) != wait->mark)
        return true;
    /* A kernel thread never enters the kernel anew, but it waits for work as it does for no lock.
     */
    const __u32 task_state = BPF_CORE_READ(task, __state);
    return (task_state & TASK_DEAD) ||
           (wait->mark_kind == MARK_ENTRY && (BPF_CORE_READ(task, flags) & PF_KTHREAD) &&
            (task_state & (TASK_INTERRUPTIBLE | TASK_NOLOAD)));
}

struct sweep {
    struct scratch *scratch;
    __u32 first, retired;
};

static long sweep_slot(__u32 index, struct sweep *sweep)
{
    struct scratch *scratch = sweep->scratch;
    const __u32 slot = sweep->first + index;
    struct wait *wait = map_at(waits, slot);
    const __u64 charged = wait ? *(volatile __u64 *)&wait->charged : 0;

    if (!charged || (charged & 1) != sweep->retired)
        return 0;
    /* The copy is good if `charged` is still the same afterwards: no two waits share a time. */
    scratch->wait = *wait;
    const bool stale = IS_OPEN(charged) && wait_is_stale(&scratch->wait);
    const __u64 end = side_end(sweep->retired);
    const __u64 next = stale ? CLOSING | sweep->retired : (end & ~1ULL) | !sweep->retired;

    wait->row = NO_ROW; /* harmless even if the slot is another wait's by now */
    scratch->side = !sweep->retired;
    if (IS_OPEN(charged) && !stale)
        carry_wait(scratch);
    if (!IS_OPEN(charged) ||
        __sync_val_compare_and_swap(&wait->charged, charged, next) != charged) {
        state.sweep_raced = true;
    } else if (stale) {
        row_count_lost(sweep->retired, scratch->wait.key.profile, LOST_NO_END, 1);
        wait_free(wait, slot);
    } else {
        scratch->side = sweep->retired;
        wait_charge(scratch, charged & ~1ULL, end, false);
    }
    return 0;
}

/*
 * User space runs this after a swap, on SWEEP_STEP slots at a time. The arguments are the first
 * slot and the retired side. Returns 0 if it could not run just now.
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
