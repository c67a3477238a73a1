/* HotSpot's frames on x86-64. java_frames.h says what each processor's file defines. */
#pragma once

#include "unwind/runtimes/java_stack.h"

#define INTERPRETED_LOCALS 56

#define PROLOGUE_BYTES 40

#define PUSH_FP 0x55
#define POP_FP 0x5d
#define RETURN 0xc3
#define MOVE_SP_TO_FP 0xec8b48U

/* Leaves one that has not saved the frame pointer. */
static __always_inline void java_return(struct scratch *scratch, __u64 sp)
{
    scratch->language.at.next.ip = java_stack_word(scratch, sp - 8);
    scratch->language.at.next.sp = sp;
}

/* The bytes of code from `index` on, of those that java_bytes_on_stack has read. */
static __always_inline __u64 java_instruction(const struct scratch *scratch, __u32 index)
{
    return *(const __u64 *)((const char *)scratch->language.object + index);
}

static __always_inline bool java_is_in_epilogue(__u64 code, __u64 more)
{
    return (__u8)code == RETURN || (code & 0x3fffff) == 0x273b49 ||      /* cmp N(%r15),%rsp */
           (code & 0xff00000000ffffULL) == 0xc300000000870fULL ||        /* ja; ret */
           (__u32)code == 0xc3028541 ||                                  /* test %eax,(%r10); ret */
           ((code & 0xffffff) == 0x978b4d && (__u32)more == 0xc3028541); /* the load before that */
}

/* How much of an interrupted method's frame is there, going by its instructions. */
__noinline __u32 java_bytes_on_stack(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const struct java_code *code = &scratch->language.code;
    const __u64 ip = scratch->language.at.next.ip;

    object_read(scratch, ip - PROLOGUE_BYTES, PROLOGUE_BYTES + 16);
    const __u64 next = java_instruction(scratch, PROLOGUE_BYTES);

    if ((__u8)next == POP_FP)
        return 16;
    if (java_is_in_epilogue(next, java_instruction(scratch, PROLOGUE_BYTES + 7)))
        return 8;
    if (ip - code->start >= code->frame_complete)
        return code->frame_bytes;
#pragma nounroll
    for (__u32 i = 0; i < PROLOGUE_BYTES - 3; i++)
        if ((java_instruction(scratch, i) & 0xfffdff) == 0xec8148) /* sub $N,%rsp */
            /* The frame pointer may yet be to be saved, by mov %rbp,N(%rsp). */
            return code->frame_bytes | (((__u32)next & 0xff3fffff) == 0x242c8948);
    const __u32 before = java_instruction(scratch, PROLOGUE_BYTES - 4);

    return before >> 24 == PUSH_FP || before == (MOVE_SP_TO_FP << 8 | PUSH_FP) ? 16 : 8;
}

static __always_inline void java_leave_compiled(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const __u32 bytes = walk->at.next.exact ? java_bytes_on_stack(scratch) : walk->code.frame_bytes;
    const __u64 sp = walk->at.next.sp + (bytes & ~1U);

    if (bytes != walk->code.frame_bytes)
        walk->at.java.scope = 0;
    if (bytes == 8 || (bytes & 1))
        java_return(scratch, sp);
    else
        java_pop(scratch, sp - 16, sp);
}

/*
 * The interpreter was interrupted between two methods, where the frame pointer is not its own. It
 * has the caller's stack pointer and the return address in registers. Returns false if it has not.
 */
static __always_inline bool java_leave_between_methods(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const struct call_registers call = java_call_registers(scratch);
    const __u64 top = java_stack_word(scratch, at->next.sp);
    const bool entering = call.sender - at->next.sp < LARGEST_STUB_FRAME;

    if (at->next.fp == at->next.sp || (entering && top == at->next.fp)) {
        java_pop(scratch, at->next.sp, call.sender);
    } else if (entering) {
        at->next.ip = java_is_code(&at->java, top) ? top : call.result;
        at->next.sp = call.sender;
    } else if (call.method - at->next.sp < LARGEST_STUB_FRAME) {
        at->next.ip = java_is_code(&at->java, call.sender) ? call.sender : top;
        at->next.sp = call.method;
    } else {
        return false;
    }
    return true;
}

/* The stub of the barrier at a method's entry has a word of -1 before its return address. */
static __always_inline void java_leave_by_pointer(struct scratch *scratch)
{
    struct stack_frame *frame = &scratch->language.at.next;

    java_pop(scratch, frame->fp, frame->fp + 16);
    if (frame->ip == ~0ULL)
        java_return(scratch, frame->sp + 8);
}

/* The top of such a frame is not filled in at once, and may hold an old return address. */
static __always_inline bool java_stub_has_pointer(struct scratch *scratch)
{
    const struct stack_frame *frame = &scratch->language.at.next;

    if ((__s64)(frame->fp - frame->sp) < 0 ||
        (__s64)(frame->fp - frame->sp) >= (__s32)scratch->language.code.frame_bytes)
        return false;
    const __u32 code = memory_peek(scratch, frame->ip);

    return (__u8)code != PUSH_FP && (__u8)code != RETURN && code << 8 != MOVE_SP_TO_FP << 8;
}

/* One that is moving the arguments between compiled code and the interpreter. */
static __always_inline bool java_leave_adapter(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const struct call_registers call = java_call_registers(scratch);

    if (call.sender - at->next.sp >= LARGEST_STUB_FRAME || !java_is_code(&at->java, call.result))
        return false;
    at->next.ip = call.result;
    at->next.sp = call.sender;
    return true;
}

/* A stub has a frame of a known size, or one with a frame pointer, or none. */
static __always_inline void java_leave_stub(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const struct java_code *code = &scratch->language.code;
    const __u64 sp = at->next.sp, top = at->next.exact ? java_stack_word(scratch, sp) : 0;
    const bool is_from_runtime = !code->frame_bytes && language_holds(&scratch->language, top);

    if (at->next.exact && !is_from_runtime && java_leave_adapter(scratch))
        return;
    if (at->next.exact && java_stub_has_pointer(scratch)) {
        java_leave_by_pointer(scratch);
        return;
    }
    if (java_is_code(&at->java, top) || is_from_runtime)
        java_return(scratch, sp + 8);
    else if (at->next.exact && top == at->next.fp &&
             java_is_code(&at->java, java_stack_word(scratch, sp + 8)))
        java_pop(scratch, sp, sp + 16);
    else if ((__s32)code->frame_bytes > 0 &&
             (!at->next.exact || at->next.ip - code->start >= code->frame_complete))
        java_pop(scratch, sp + code->frame_bytes - 16, sp + code->frame_bytes);
    else if (at->next.fp % 8 || (at->next.exact && at->next.fp - sp >= LARGEST_STUB_FRAME))
        java_lose_caller(at);
    else
        java_leave_by_pointer(scratch);
}
