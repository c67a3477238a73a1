/* HotSpot's frames on arm64. java_frames.h says what each processor's file defines. */
#pragma once

#include "unwind/runtimes/java_stack.h"

#define INTERPRETED_LOCALS 64

#define INSTRUCTIONS_AROUND 4
#define RETURN 0xd65f03c0
#define SUBTRACT_FROM_SP 0xd10003ff
#define ADD_TO_SP 0x910003ff
#define CONSTANT_MASK 0x007ffc00
/* stp and ldp of x29 and x30 at sp, with any offset and indexing. */
#define SAVE_RECORD 0xa8007bfd
#define LOAD_RECORD 0xa8407bfd
#define RECORD_MASK 0xfe407fff
/* ldp of any two registers, which then adds 16 to sp. */
#define POP_PAIR 0xa8c103e0
#define POP_PAIR_MASK 0xffff83e0

/* Leaves an interrupted frame whose return address is still in the link register. */
static __always_inline void java_return(struct scratch *scratch, __u64 sp)
{
    scratch->language.at.next.ip = scratch->walk.registers.link & ARCH_CODE_MASK;
    scratch->language.at.next.sp = sp;
}

/* Of those that java_bytes_on_stack has read, counted from the one that was interrupted. */
static __always_inline __u32 java_instruction(const struct scratch *scratch, int index)
{
    return ((const __u32 *)scratch->language.object)[INSTRUCTIONS_AROUND + index];
}

/* How much of an interrupted method's frame is there. It is odd until the record is saved in it. */
__noinline __u32 java_bytes_on_stack(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const struct java_code *code = &scratch->language.code;
    const __u64 ip = scratch->language.at.next.ip;

    object_read(scratch, ip - 4 * INSTRUCTIONS_AROUND, 8ULL * INSTRUCTIONS_AROUND);
#pragma nounroll
    for (int i = 0; i < INSTRUCTIONS_AROUND; i++) {
        const __u32 next = java_instruction(scratch, i);

        if (next == RETURN)
            return 1;
        if ((next & RECORD_MASK) == LOAD_RECORD && next >> 23 == POP_PAIR >> 23 && !i)
            return 16;
        if ((next & ~CONSTANT_MASK) == ADD_TO_SP || (next & RECORD_MASK) == LOAD_RECORD)
            break;
    }
    if (ip - code->start >= code->frame_complete)
        return code->frame_bytes;
    if ((java_instruction(scratch, 0) & RECORD_MASK) == SAVE_RECORD)
        return (java_instruction(scratch, -1) & ~CONSTANT_MASK) == SUBTRACT_FROM_SP
                   ? code->frame_bytes | 1
                   : 1;
#pragma nounroll
    for (int i = 1; i <= INSTRUCTIONS_AROUND; i++)
        if ((java_instruction(scratch, -i) & RECORD_MASK) == SAVE_RECORD)
            return (java_instruction(scratch, 0) & ~CONSTANT_MASK) == SUBTRACT_FROM_SP
                       ? 16
                       : code->frame_bytes;
    return 1;
}

/* Compiled code keeps two more words on the stack while it calls the runtime without a stub. */
static __always_inline void java_drop_call_words(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const __u32 next = at->java.after_java ? 0 : memory_peek(scratch, at->next.ip);

    if (next == (ADD_TO_SP | 16 << 10) || (next & POP_PAIR_MASK) == POP_PAIR)
        at->next.sp += 16;
}

static __always_inline void java_leave_compiled(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const __u32 bytes = walk->at.next.exact ? java_bytes_on_stack(scratch) : walk->code.frame_bytes;

    if (!walk->at.next.exact)
        java_drop_call_words(scratch);
    const __u64 sp = walk->at.next.sp + (bytes & ~1U);

    if (bytes != walk->code.frame_bytes)
        walk->at.java.scope = 0;
    if (bytes & 1)
        java_return(scratch, sp);
    else
        java_pop(scratch, sp - 16, sp);
}

/* The caller's stack pointer, if a method is being entered; else the frame's own. */
static __always_inline __u64 java_sender_sp(struct scratch *scratch)
{
    const struct call_registers call = java_call_registers(scratch);
    const __u64 sender = scratch->language.runtime.major >= 20 ? call.later_sender : call.sender;
    const __u64 sp = scratch->language.at.next.sp;

    return sender - sp < LARGEST_STUB_FRAME ? sender : sp;
}

/* The interpreter was interrupted where the frame pointer is not its own. */
static __always_inline bool java_leave_between_methods(struct scratch *scratch)
{
    if (!java_is_code(&scratch->language.at.java, scratch->walk.registers.link & ARCH_CODE_MASK))
        return false;
    java_return(scratch, java_sender_sp(scratch));
    return true;
}

/* Whether an interrupted stub's link register leads to its caller, and no record of it does. */
static __always_inline bool java_stub_is_frameless(struct scratch *scratch)
{
    const struct language_walk *walk = &scratch->language;
    const struct stack_frame *frame = &walk->at.next;
    const __u64 link = scratch->walk.registers.link & ARCH_CODE_MASK;

    if (link - walk->code.start < frame->ip - walk->code.start + LARGEST_STUB_FRAME / 8 ||
        !(java_is_code(&walk->at.java, link) || language_holds(walk, link)))
        return false;
    return frame->fp % 8 || frame->fp - frame->sp >= LARGEST_STUB_FRAME ||
           (java_stack_word(scratch, frame->fp + 8) & ARCH_CODE_MASK) != link;
}

/* A stub has a frame of a known size, or one with a frame pointer, or none. */
static __always_inline void java_leave_stub(struct scratch *scratch)
{
    struct stack_frame *frame = &scratch->language.at.next;
    const __s32 bytes = (__s32)scratch->language.code.frame_bytes;

    if (frame->exact && java_stub_is_frameless(scratch))
        java_return(scratch, frame->sp);
    else if (bytes > 0 && !frame->exact)
        java_pop(scratch, frame->sp + bytes - 16, frame->sp + bytes);
    else if (frame->fp % 8 || (frame->exact && frame->fp - frame->sp >= LARGEST_STUB_FRAME))
        java_lose_caller(&scratch->language.at);
    else
        java_pop(scratch, frame->fp, frame->fp + 16);
}
