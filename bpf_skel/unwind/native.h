/* Moves a walk's registers on to the caller of a native frame, by that frame's rule. */
#pragma once

#include "unwind/user_stack.h"

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)

/* For any rule. Without one it goes by the frame pointer. */
enum unwind native_step(struct walk_state *walk);

/* Works out the rule of a frame in generated code, which has no table. */
int native_guess_rule(struct walk_state *walk);

/* The bytes that a frame's callee returns to. 0 if the frame was interrupted. */
static __always_inline __u64 native_code_after_call(const struct walk_state *walk)
{
    __u64 code = 0;

    if (walk->registers.how != REACHED_EXACTLY && settings.user_memory && !walk->copied_from)
        bpf_probe_read_user(&code, sizeof(code), (void *)walk->registers.ip);
    return code;
}

/* Most frames save these registers and few use them, so they are read only when they are needed. */
static __always_inline __u64 native_register(struct walk_state *walk, const struct saved *saved)
{
    return saved->at ? user_stack_read(walk, saved->at) : saved->value;
}

static __always_inline __u64 native_base(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;
    const enum rule_base base = walk->found.rule.base;

    return base == BASE_SP
               ? registers->sp
               : native_register(walk, base == BASE_FP ? &registers->fp : &registers->bx);
}

static __always_inline void native_follow(struct saved *saved, __u64 cfa, __s64 where)
{
    if (where != SAVED_UNCHANGED)
        *saved = (struct saved){.at = where == SAVED_UNKNOWN ? 0 : cfa + where};
}

/* The rest of a step, once the CFA is known. */
static __always_inline enum unwind native_step_to(struct walk_state *walk, __u64 cfa)
{
    struct registers *registers = &walk->registers;
    const struct unwind_rule *rule = &walk->found.rule;

    if (cfa <= registers->sp || cfa - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    native_follow(&registers->fp, cfa, rule->fp);
    native_follow(&registers->bx, cfa, rule->bx);
    /* The saved frame pointer lies just below, and the next frame may want it. */
    if (rule->base == BASE_FP)
        registers->fp = (struct saved){.value = native_register(walk, &registers->fp)};
    registers->ip = user_stack_read(walk, cfa + rule->return_address);
    registers->sp = cfa;
    registers->how = REACHED_BY_RULE;
    return UNWIND_CALLER;
}

/* For RULE_OFFSET, which nearly every frame has. */
static __always_inline enum unwind native_step_by_offset(struct walk_state *walk)
{
    return native_step_to(walk, native_base(walk) + walk->found.rule.offset);
}
