/*
 * Moves on from one of HotSpot's frames to its caller. Only the interpreter and some stubs keep a
 * frame pointer. A frame that was interrupted may be half made or half taken down.
 */
#pragma once

/* Each defines INTERPRETED_LOCALS, java_leave_compiled, java_leave_between_methods and
 * java_leave_stub. */
#if defined(__TARGET_ARCH_x86_64)
#include "unwind/runtimes/java_x86.h"
#else
#include "unwind/runtimes/java_arm64.h"
#endif

/* An interpreted frame's words, from its frame pointer down. */
#define INTERPRETED_SENDER_SP 8
#define INTERPRETED_LAST_SP 16 /* not 0 while it calls a method */
#define INTERPRETED_METHOD 24
#define INTERPRETED_BYTES (INTERPRETED_LOCALS + 16)

/* Returns the frame's method, or 0 if it has none yet. */
static __always_inline __u64 java_leave_interpreted(struct scratch *scratch)
{
    struct language_cursor *at = &scratch->language.at;
    const __u64 fp = at->next.fp, depth = fp - at->next.sp, low = fp - INTERPRETED_LOCALS;
    const bool is_frame = depth && depth < LARGEST_INTERPRETED_FRAME && !(fp % 8);

    if (is_frame)
        frame_read(scratch, low, INTERPRETED_LOCALS + 16, false);
    const __u64 method = frame_field(scratch, low, INTERPRETED_LOCALS - INTERPRETED_METHOD);
    const __u64 sp = frame_field(scratch, low, INTERPRETED_LOCALS - INTERPRETED_SENDER_SP);
    const bool is_made = !at->next.exact || depth >= INTERPRETED_BYTES;

    if (at->java.chunk && is_frame &&
        fp + 8 * frame_field(scratch, low, 0) + 8 >= at->java.chunk_end) {
        at->next.sp = at->java.chunk_end;
        return method;
    }
    if (at->next.exact &&
        (!is_frame ||
         (is_made && frame_field(scratch, low, INTERPRETED_LOCALS - INTERPRETED_LAST_SP))) &&
        java_leave_between_methods(scratch))
        return 0;
    if (!is_frame) {
        java_lose_caller(at);
        return 0;
    }
    java_pop(scratch, fp, at->java.chunk ? fp + 8 * sp : sp);
    return is_made ? method : 0;
}

/* Returns the method that an interpreted frame runs, or else 0. */
__noinline __u64 java_leave_uncompiled(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct language_cursor *at = &scratch->language.at;

    if (at->java.scope == SCOPE_INTERPRETER)
        return java_leave_interpreted(scratch);
    java_leave_stub(scratch);
    return 0;
}
