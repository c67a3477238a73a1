/* What the programs need to know of the processor's registers. */
#pragma once

#include "keyed.h"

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

/*
 * By their use when HotSpot's interpreter enters a method. It then keeps the return address in
 * `result`. As it leaves one, that is in `sender`, and the caller's stack pointer is in `method`.
 */
struct call_registers {
    __u64 sender, method, result;
};

#define SYSTEM_CALL_FUTEX_WAITV 449
#define SYSTEM_CALL_FUTEX_WAIT 455

/*
 * Each of these defines:
 *   ARCH_HAS_RULES     whether stacks are walked by unwind tables, or by frame pointers alone
 *   ARCH_CODE_MASK     the bits of a saved return address that are the address
 *   ARCH_KERNEL_IMAGE  where the kernel's and its modules' variables start
 *   arch_system_call   the one that the task is in, by its 64-bit number; else negative
 *   arch_argument      its first or second
 *   arch_entry_hash    of where and why the task entered the kernel
 *   arch_in_user_mode, arch_instruction_pointer, arch_stack_pointer, arch_thread_pointer,
 *   arch_java_call and arch_read
 */
#if defined(__TARGET_ARCH_x86_64)
#include "unwind/arch_x86.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "unwind/arch_arm64.h"
#else
#error "aggprof runs on x86-64 and arm64 only"
#endif
