/* What the programs need to know of the processor's registers. */
#pragma once

#include "hash.h"
#include "kernel.h"

#ifndef __TARGET_ARCH_x86
#error "aggprof runs on x86-64 only"
#endif

/* A register's value, or if `at` is not 0, where on the stack that is. */
struct saved {
    __u64 value, at;
};

/* As much of a frame's registers as it takes to find its caller. */
struct registers {
    __u64 ip, sp;
    struct saved fp, bx;
    enum {
        REACHED_EXACTLY,
        REACHED_BY_RULE,
        REACHED_BY_POINTER
    } how; /* but for the first, `ip` is a return address */
};

#define USER32_CS 0x23

#define SYSTEM_CALL_SIGRETURN 15
#define SYSTEM_CALL_FUTEX 202
#define SYSTEM_CALL_RESTART 219
#define SYSTEM_CALL_FUTEX_WAITV 449
#define SYSTEM_CALL_FUTEX_WAIT 455

/* The one that the task is in, by its 64-bit number; else negative. */
static __always_inline long arch_system_call(const struct pt_regs *regs)
{
    return (__u16)regs->cs == USER32_CS ? -1 : (long)regs->orig_rax;
}

/* The first or second. */
static __always_inline __u64 arch_argument(const struct pt_regs *regs, int index)
{
    return index ? regs->rsi : regs->rdi;
}

/* Where and why the task entered the kernel. */
static __always_inline __u64 arch_entry_hash(const struct pt_regs *regs)
{
    return hash_mix(hash_mix(regs->orig_rax, regs->rip), regs->rsp);
}

static __always_inline bool arch_in_user_mode(const struct pt_regs *regs)
{
    return regs->cs & 3;
}

static __always_inline __u64 arch_instruction_pointer(const struct pt_regs *regs)
{
    return regs->rip;
}

static __always_inline __u64 arch_stack_pointer(const struct pt_regs *regs)
{
    return regs->rsp;
}

static __always_inline void arch_read(const struct pt_regs *regs, struct registers *out)
{
    out->ip = regs->rip;
    out->sp = regs->rsp;
    /* A 32-bit process lays its frames out differently, so its walk ends at the leaf. */
    out->fp = (struct saved){.value = (__u16)regs->cs == USER32_CS ? 0 : regs->rbp};
    out->bx = (struct saved){.value = regs->rbx};
    /* The call that returns from a signal handler is the last instruction of its function. */
    out->how = regs->orig_rax == SYSTEM_CALL_SIGRETURN ? REACHED_BY_RULE : REACHED_EXACTLY;
}
