/* What the programs need to know of the processor's registers. */
#pragma once

#include "keyed.h"
#include "rules.h"

/* Stands for a register or a word of the stack that cannot be had. It is no code and no pointer. */
#define UNKNOWN_VALUE 1

/* A register's value, or if `at` is not 0, where on the stack that is. */
struct saved {
    __u64 value, at;
};

/* As much of a frame's registers as it takes to find its caller. */
struct registers {
    __u64 ip, sp;
    struct saved fp;
    __u64 link; /* known only where the frame was interrupted */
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
    __u64 later_sender; /* on arm64, which has only the two senders, from JDK 20 */
};

struct mmap_arguments {
    __u32 protection, flags, fd;
};

#define SYSTEM_CALL_CLONE3 435
#define SYSTEM_CALL_FUTEX_WAITV 449
#define SYSTEM_CALL_FUTEX_WAIT 455

/*
 * Each of these defines:
 *   ARCH_FP, ARCH_SP, ARCH_IP, ARCH_LINK and ARCH_FOLLOWED    as in rules.h
 *   ARCH_HAS_LINK      whether a call leaves its return address in a register
 *   ARCH_THREAD_BYTES  a pthread_t is less than this far below the thread pointer
 *   ARCH_LOCALS_SIGN   on which side of that pointer the thread-local variables are
 *   ARCH_IP_IN_TASK    how far into the task's own registers the instruction pointer is
 *   ARCH_SIGNAL_CONTEXT  how far into a signal's frame the interrupted registers start
 *   ARCH_CODE_MASK     the bits of a saved return address that are the address
 *   ARCH_KERNEL_IMAGE  where the kernel's and its modules' variables start
 *   arch_system_call   the one that the task is in, by its 64-bit number; else negative
 *   arch_call_reads    whether that is read, readv, recvfrom or recvmsg
 *   arch_call_polls    whether it is poll or ppoll
 *   arch_argument      its first or second
 *   arch_entry_hash    of where and why the task entered the kernel
 *   arch_task_word     which word of the task's own registers has the one with a DWARF number
 *   arch_signal_word   the same among those of a signal's frame
 *   arch_has_cloned    whether the task's last system call was a clone that gave it a new stack
 *   arch_is_call       whether these eight bytes end in a call
 *   arch_in_user_mode, arch_instruction_pointer, arch_stack_pointer, arch_thread_pointer,
 *   arch_result, arch_mmap_arguments, arch_java_call and arch_read
 */
#if defined(__TARGET_ARCH_x86_64)
#include "unwind/arch_x86.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "unwind/arch_arm64.h"
#else
#error "aggprof runs on x86-64 and arm64 only"
#endif
