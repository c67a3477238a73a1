/* x86-64. arch.h says what each function is for. */
#pragma once

#define ARCH_FP X86_FP
#define ARCH_SP X86_SP
#define ARCH_IP X86_IP
#define ARCH_HAS_LINK false
#define ARCH_LINK 0xffff
#define ARCH_THREAD_BYTES 1
#define ARCH_LOCALS_SIGN (-1)
#define ARCH_IP_IN_TASK 128
#define ARCH_FOLLOWED X86_FOLLOWED
#define ARCH_SIGNAL_CONTEXT 40
#define ARCH_CODE_MASK (~0ULL)
#define ARCH_IRQ_WORK_TRACEPOINT "irq_work_exit"
#define ARCH_KERNEL_IMAGE 0xffffffff80000000ULL

#define USER32_CS 0x23

#define SYSTEM_CALL_MMAP 9
#define SYSTEM_CALL_SIGRETURN 15
#define SYSTEM_CALL_CLONE 56
#define SYSTEM_CALL_FUTEX 202
#define SYSTEM_CALL_RESTART 219

static __always_inline long arch_system_call(const struct pt_regs *regs)
{
    return (__u16)regs->cs == USER32_CS ? -1 : (long)regs->orig_rax;
}

static __always_inline bool arch_call_reads(long call)
{
    return call == 0 || call == 19 || call == 45 || call == 47;
}

static __always_inline bool arch_call_polls(long call)
{
    return call == 7 || call == 271;
}

static __always_inline __u64 arch_argument(const struct pt_regs *regs, int index)
{
    return index ? regs->rsi : regs->rdi;
}

static __always_inline struct mmap_arguments arch_mmap_arguments(const struct pt_regs *regs)
{
    return (struct mmap_arguments){regs->rdx, regs->r10, regs->r8};
}

static __always_inline __u64 arch_result(const struct pt_regs *regs)
{
    return regs->rax;
}

/* Once the call has returned, glibc's rule says so instead. */
static __always_inline bool arch_has_cloned(const struct pt_regs *regs)
{
    return arch_system_call(regs) == SYSTEM_CALL_CLONE && regs->rsi;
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
    out->link = UNKNOWN_VALUE;
    /* The call that returns from a signal handler is the last instruction of its function. */
    out->how = regs->orig_rax == SYSTEM_CALL_SIGRETURN ? REACHED_BY_RULE : REACHED_EXACTLY;
}

/* These two have a hex digit for each register, from the right. */
static __always_inline __u64 arch_task_word(__u32 number)
{
    return 0x0123678904ed5bcaULL >> 4 * (number & 15) & 15;
}

static __always_inline __u64 arch_signal_word(__u32 number)
{
    return number == ARCH_IP ? 16 : 0x76543210fa89becdULL >> 4 * (number & 15) & 15;
}

/* e8 and a distance; or ff /2 with a register, or memory with up to five more bytes. */
static __always_inline bool arch_is_call(__u64 code)
{
    return (code >> 24 & 0xff) == 0xe8 || (code >> 48 & 0x38ff) == 0x10ff ||
           (code >> 40 & 0x38ff) == 0x10ff || (code >> 32 & 0xffff) == 0x54ff ||
           (code >> 16 & 0x38ff) == 0x10ff || (code >> 8 & 0x3fff) == 0x14ff;
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task)
{
    return BPF_CORE_READ(task, thread.fsbase);
}

static __always_inline struct call_registers arch_java_call(const struct pt_regs *regs)
{
    return (struct call_registers){.sender = regs->r13, .method = regs->rbx, .result = regs->rax};
}
