/* Finds the caller of one user frame. This is the only code that reads user memory. */
#pragma once

#include "arch.h"
#include "shared.h"

enum unwind {
    UNWIND_CALLER,    /* the registers are now the caller's */
    UNWIND_OUTERMOST, /* there is no caller */
    UNWIND_UNSURE,    /* the walk cannot go on */
};

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)

static __always_inline enum unwind unwind_step(struct registers *registers, __u32 depth)
{
    struct {
        __u64 fp, ip;
    } saved;

    /* The ABI ends the chain with a zero, but at the leaf a zero is more likely to be data. */
    if (!registers->fp)
        return depth ? UNWIND_OUTERMOST : UNWIND_UNSURE;
    if (!settings.user_memory || registers->fp % 8 || registers->fp - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    if (bpf_probe_read_user(&saved, sizeof(saved), (void *)registers->fp))
        return UNWIND_UNSURE;
    registers->sp = registers->fp + sizeof(saved);
    registers->fp = saved.fp;
    registers->ip = saved.ip;
    return UNWIND_CALLER;
}
