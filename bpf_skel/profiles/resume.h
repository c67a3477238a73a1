/*
 * Runs a program in a task just after the switch to it: the CPU sends itself an interrupt, which it
 * takes as soon as the switch is done. The tracepoint that Linux has there from 6.16 would tax
 * every switch, and this taxes only those that ask.
 */
#pragma once

#include "globals.h"

/* It is always empty. To wake its readers is the one way to that interrupt that takes no lock. */
struct interrupts_map {
    __uint(type, BPF_MAP_TYPE_USER_RINGBUF);
    __uint(max_entries, 1 << PAGE_SHIFT);
} interrupts SEC(".maps") __weak;

static long resume_take_nothing(struct bpf_dynptr *record, void *context)
{
    return 1;
}

/* It may come to nothing, as when another CPU has asked at the same moment. */
static __always_inline void resume_request(void)
{
    bpf_user_ringbuf_drain(&interrupts, resume_take_nothing, NULL, BPF_RB_FORCE_WAKEUP);
}
