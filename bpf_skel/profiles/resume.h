/*
 * Runs a program in a task just after the switch to it: the CPU sends itself an interrupt, which it
 * takes as soon as the switch is done. The tracepoint that Linux has there from 6.16 would tax
 * every switch, and this taxes only those that ask.
 */
#pragma once

#include "globals.h"

/* It is always empty. To wake its readers is the one way to that interrupt that takes no lock. */
struct resume_ring {
    __uint(type, BPF_MAP_TYPE_USER_RINGBUF);
    __uint(max_entries, 1 << PAGE_SHIFT);
};

/*
 * A ring serves one CPU at a time, until its interrupt has come, and threads are often woken
 * together. So requests take these in turn. To fill an array of maps takes a grace period for each.
 */
SEC(".maps")
struct resume_ring resume_0, resume_1, resume_2, resume_3, resume_4, resume_5, resume_6, resume_7;

static __always_inline struct resume_ring *resume_next_ring(void)
{
    const __u32 turn = __sync_fetch_and_add(&state.resume_requests, 1);

    if (turn & 4)
        return turn & 2 ? (turn & 1 ? &resume_7 : &resume_6) : (turn & 1 ? &resume_5 : &resume_4);
    return turn & 2 ? (turn & 1 ? &resume_3 : &resume_2) : (turn & 1 ? &resume_1 : &resume_0);
}

static long resume_take_nothing(struct bpf_dynptr *record, void *context)
{
    return 1;
}

/* It comes to nothing if the ring's last request is still under way. */
static __always_inline void resume_request(void)
{
    bpf_user_ringbuf_drain(resume_next_ring(), resume_take_nothing, NULL, BPF_RB_FORCE_WAKEUP);
}
