/* Reads HotSpot's frames from the stack, in the ways that are the same on each processor. */
#pragma once

#include "task.h"
#include "unwind/native.h"
#include "unwind/runtimes/java_code.h"

#define LARGEST_INTERPRETED_FRAME (64 << 10)
#define LARGEST_STUB_FRAME 4096

/* The next step fails, but the frame's own methods are still given. */
static __always_inline void java_lose_caller(struct language_cursor *at)
{
    at->next.ip = 0;
    at->java.after_java = true;
}

static __always_inline __u64 java_stack_word(struct scratch *scratch, __u64 address)
{
    frame_read(scratch, address, 8, false);
    return frame_field(scratch, address, 0);
}

/* Leaves a frame that ends in the caller's frame pointer and a return address. */
static __always_inline void java_pop(struct scratch *scratch, __u64 link, __u64 sp)
{
    struct language_cursor *at = &scratch->language.at;

    if (sp <= at->next.sp || sp - at->next.sp > LARGEST_FRAME) {
        java_lose_caller(at);
        return;
    }
    frame_read(scratch, link, 16, false);
    at->next.sp = sp;
    at->next.ip = frame_field(scratch, link, 8) & ARCH_CODE_MASK;
    at->next.fp = frame_field(scratch, link, 0);
    if (at->java.chunk) /* the heap moves, so frames there hold distances in place of addresses */
        at->next.fp = link + 8 * at->next.fp;
}

/* Zeros unless the frame is the very one that the task's registers are of. */
static __always_inline struct call_registers java_call_registers(struct scratch *scratch)
{
    struct pt_regs *regs = &scratch->saved_registers;

    task_copy_user_registers(AT(task_struct, scratch->walk.task), regs);
    return arch_instruction_pointer(regs) == scratch->language.at.next.ip
               ? arch_java_call(regs)
               : (struct call_registers){0};
}
