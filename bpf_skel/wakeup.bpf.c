#include "wakeup.h"
#include "globals.h"

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << PAGE_SHIFT);
} wakeups SEC(".maps");

/*
 * A ring buffer has a lock. Whoever sets the flag is its only user until user space has read the
 * record and cleared the flag, so nobody ever waits for that lock, not even in an NMI.
 *
 * The swap is also a full barrier after the writes to the tables. It pairs with the one in
 * wakeup_acknowledge: either this finds the flag clear, or user space finds those writes.
 */
__noinline int wakeup_send(void)
{
    __u64 nothing = 0;

    if (__sync_val_compare_and_swap(&state.wakeup_pending, 0, 1))
        return 0;
    if (bpf_ringbuf_output(&wakeups, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP))
        state.wakeup_pending = 0;
    return 0;
}
