/* Moves a walk's registers on to the caller of a native frame, by that frame's rule. */
#pragma once

#include "unwind/user_stack.h"

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)

/* For any rule but RULE_OFFSET. */
enum unwind native_step(struct walk_state *walk);

/* Works out the rule of a frame in generated code, which has no table. */
int native_guess_rule(struct walk_state *walk);

/* The eight bytes of code from an address on; 0 if they cannot be read. */
static __always_inline __u64 native_code_at(const struct walk_state *walk, __u64 address)
{
    __u64 code = 0;

    if (settings.user_memory && !walk->copied_from)
        bpf_probe_read_user(&code, sizeof(code), (void *)address);
    return code;
}

/* The bytes that a frame's callee returns to. 0 if the frame was interrupted. */
static __always_inline __u64 native_code_after_call(const struct walk_state *walk)
{
    return walk->registers.how == REACHED_EXACTLY ? 0 : native_code_at(walk, walk->registers.ip);
}

static __always_inline __u64 native_base(struct walk_state *walk)
{
    return walk->found.rule.base == BASE_SP ? walk->registers.sp : user_stack_frame_pointer(walk);
}

/* Hardly any walk needs the followed registers, so it only notes where they are. */
static __always_inline void native_note_saves(struct walk_state *walk, __u64 return_address,
                                              __u64 saved)
{
    walk->saves[walk->saves_count % RECENT_SAVES] = (struct save){return_address, saved};
    walk->saves_count += (0 - saved) >> 63;
}

static __always_inline void native_note_callee(struct walk_state *walk)
{
    walk->callee.ip = walk->registers.ip;
    walk->callee.sp = walk->registers.sp;
    walk->callee.how = walk->registers.how;
}

/* The rest of a step, once the CFA is known. It may be on another stack. */
static __always_inline void native_step_to(struct walk_state *walk, __u64 cfa)
{
    struct registers *registers = &walk->registers;
    const struct unwind_rule *rule = &walk->found.rule;
    const __u64 return_address = cfa + (__s64)rule->return_address * WORD;

    native_note_callee(walk);
    native_note_saves(walk, return_address, rule->saved);
    if (rule->fp == SAVED_UNKNOWN)
        registers->fp = (struct saved){.value = UNKNOWN_VALUE};
    else if (rule->fp != SAVED_UNCHANGED)
        registers->fp.at = cfa + (__s64)rule->fp * WORD;
    /* The saved frame pointer lies just below, and the next frame may want it. */
    if (rule->base == BASE_FP)
        registers->fp = (struct saved){.value = user_stack_frame_pointer(walk)};
    registers->ip = ARCH_CODE_MASK & (rule->return_address == SAVED_UNCHANGED
                                          ? registers->link
                                          : user_stack_read(walk, return_address));
    registers->link = UNKNOWN_VALUE;
    registers->sp = cfa;
    registers->how = REACHED_BY_RULE;
}

/* For RULE_OFFSET, which nearly every frame has. */
static __always_inline enum unwind native_step_by_offset(struct walk_state *walk)
{
    const struct unwind_rule *rule = &walk->found.rule;
    __u64 cfa = native_base(walk) + rule->offset;

    /* There a frame pointer can be anywhere in its frame, so its step gave no true stack pointer.
     */
    if (ARCH_HAS_LINK && walk->registers.how == REACHED_BY_POINTER && rule->base == BASE_SP) {
        if (rule->fp == SAVED_UNCHANGED)
            return UNWIND_UNSURE;
        cfa = user_stack_frame_pointer(walk) - (__s64)rule->fp * WORD;
    }
    if (cfa == walk->registers.sp && rule->base == BASE_FP)
        return UNWIND_UNSURE; /* it would go in a circle */
    native_step_to(walk, cfa);
    return UNWIND_CALLER;
}
