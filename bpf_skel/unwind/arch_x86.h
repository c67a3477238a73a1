/* x86-64. arch.h says what each function is for. */
#pragma once

#define ARCH_HAS_RULES true
#define ARCH_CODE_MASK (~0ULL)
#define ARCH_KERNEL_IMAGE 0xffffffff80000000ULL

#define USER32_CS 0x23

#define SYSTEM_CALL_SIGRETURN 15
#define SYSTEM_CALL_FUTEX 202
#define SYSTEM_CALL_RESTART 219

static __always_inline long arch_system_call(const struct pt_regs *regs)
{
    return (__u16)regs->cs == USER32_CS ? -1 : (long)regs->orig_rax;
}

static __always_inline __u64 arch_argument(const struct pt_regs *regs, int index)
{
    return index ? regs->rsi : regs->rdi;
}

static __always_inline __u64 arch_entry_hash(const struct pt_regs *regs)
{
    return keyed_mix(keyed_mix(regs->orig_rax, regs->rip), regs->rsp);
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

static __always_inline __u64 arch_thread_pointer(struct task_struct *task)
{
    return BPF_CORE_READ(task, thread.fsbase);
}

static __always_inline struct call_registers arch_java_call(const struct pt_regs *regs)
{
    return (struct call_registers){.sender = regs->r13, .method = regs->rbx, .result = regs->rax};
}
