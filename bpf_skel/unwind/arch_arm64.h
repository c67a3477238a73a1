/* arm64. arch.h says what each function is for. */
#pragma once

#define ARCH_FP ARM64_FP
#define ARCH_SP ARM64_SP
#define ARCH_IP ARM64_IP
#define ARCH_HAS_LINK true
#define ARCH_LINK ARM64_LINK
#define ARCH_THREAD_BYTES 4096
#define ARCH_LOCALS_SIGN 1
#define ARCH_IP_IN_TASK 256
#define ARCH_FOLLOWED ARM64_FOLLOWED
#define ARCH_SIGNAL_CONTEXT 312
#define ARCH_CODE_MASK ((1ULL << 48) - 1) /* above is its signature */
#define ARCH_IRQ_WORK_TRACEPOINT "ipi_exit"
#define ARCH_KERNEL_IMAGE 0xffff800000000000ULL

#define SYSTEM_CALL_FUTEX 98
#define SYSTEM_CALL_RESTART 128
#define SYSTEM_CALL_CLONE 220
#define SYSTEM_CALL_MMAP 222
#define MODE_32_BIT 0x10

/* How the kernel's own starts. A perf event's context has only the first member. */
struct pt_regs {
    struct user_pt_regs user;
    __u64 first_argument;
    __s32 system_call;
};

static __always_inline long arch_system_call(const struct pt_regs *regs)
{
    return regs->user.pstate & MODE_32_BIT ? -1 : regs->system_call;
}

static __always_inline bool arch_call_reads(long call)
{
    return call == 63 || call == 65 || call == 207 || call == 212;
}

static __always_inline bool arch_call_polls(long call)
{
    return call == 73;
}

static __always_inline __u64 arch_argument(const struct pt_regs *regs, int index)
{
    return index ? regs->user.regs[1] : regs->first_argument;
}

static __always_inline struct mmap_arguments arch_mmap_arguments(const struct pt_regs *regs)
{
    return (struct mmap_arguments){regs->user.regs[2], regs->user.regs[3], regs->user.regs[4]};
}

static __always_inline __u64 arch_result(const struct pt_regs *regs)
{
    return regs->user.regs[0];
}

/* The call's number and arguments outlast it. */
static __always_inline bool arch_has_cloned(const struct pt_regs *regs)
{
    return regs->user.regs[8] == SYSTEM_CALL_CLONE && regs->user.regs[1] == regs->user.sp;
}

static __always_inline __u64 arch_entry_hash(const struct pt_regs *regs)
{
    return keyed_mix(keyed_mix(regs->system_call, regs->user.pc), regs->user.sp);
}

static __always_inline bool arch_in_user_mode(const struct pt_regs *regs)
{
    return !(regs->user.pstate & PSR_MODE_MASK);
}

static __always_inline __u64 arch_instruction_pointer(const struct pt_regs *regs)
{
    return regs->user.pc;
}

static __always_inline __u64 arch_stack_pointer(const struct pt_regs *regs)
{
    return regs->user.sp;
}

static __always_inline void arch_read(const struct pt_regs *regs, struct registers *out)
{
    *out = (struct registers){.ip = regs->user.pc,
                              .sp = regs->user.sp,
                              .link = regs->user.regs[ARCH_LINK],
                              .how = REACHED_EXACTLY};
    /* A 32-bit process lays its frames out differently, so its walk ends at the leaf. */
    if (!(regs->user.pstate & MODE_32_BIT))
        out->fp.value = regs->user.regs[ARCH_FP];
}

static __always_inline __u64 arch_task_word(__u32 number)
{
    return number;
}

static __always_inline __u64 arch_signal_word(__u32 number)
{
    return number;
}

/* bl, or blr with or without authentication. */
static __always_inline bool arch_is_call(__u64 code)
{
    return code >> 58 == 0x25 || (code >> 32 & 0xfeff0000) == 0xd63f0000;
}

/* The kernel notes it when the task leaves a CPU, and a new thread has it from the start. */
static __always_inline __u64 arch_thread_pointer(struct task_struct *task)
{
    return BPF_CORE_READ(task, thread.uw.tp_value);
}

static __always_inline struct call_registers arch_java_call(const struct pt_regs *regs)
{
    return (struct call_registers){.sender = regs->user.regs[13],
                                   .later_sender = regs->user.regs[19]};
}
