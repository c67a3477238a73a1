#include "unwind/native.h"
#include "unwind/program.h"

/* 48 83 c4 N c3, where N is a multiple of 8 below 128. */
#define ADD_THEN_RETURN 0xc300c48348ULL
#define ADD_THEN_RETURN_MASK 0xff87ffffffULL

static __always_inline __u64 native_signal_place(const struct walk_state *walk, __u32 number)
{
    return walk->signal_context + WORD * arch_signal_word(number);
}

static __always_inline enum unwind native_step_over_signal(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;

    native_note_callee(walk);
    walk->signal_context = registers->sp + ARCH_SIGNAL_CONTEXT;
    walk->saves_count = 0;
    registers->fp.at = native_signal_place(walk, ARCH_FP);
    if (ARCH_HAS_LINK)
        registers->link = user_stack_read(walk, native_signal_place(walk, ARCH_LINK));
    registers->sp = user_stack_read(walk, native_signal_place(walk, ARCH_SP));
    registers->ip = user_stack_read(walk, native_signal_place(walk, ARCH_IP));
    registers->how = REACHED_EXACTLY;
    return UNWIND_CALLER;
}

static __always_inline enum unwind native_step_by_pointer(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;
    const __u64 fp = user_stack_frame_pointer(walk);

    /* A chain of frame pointers ends in a zero. Anywhere else, a zero is more likely to be data. */
    if (!fp)
        return registers->how == REACHED_BY_POINTER ? UNWIND_OUTERMOST : UNWIND_UNSURE;
    if (fp % WORD || fp - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    native_note_callee(walk);
    native_note_saves(walk, 0, FOLLOWED_ALL_UNKNOWN);
    registers->sp = fp + 2 * WORD;
    registers->fp = (struct saved){.value = user_stack_read(walk, fp)};
    registers->ip = user_stack_read(walk, fp + WORD) & ARCH_CODE_MASK;
    registers->link = UNKNOWN_VALUE;
    registers->how = REACHED_BY_POINTER;
    return UNWIND_CALLER;
}

/*
 * Whether the leaf has made no frame, so that the frame pointer would pass over its caller. Either
 * the top of the stack is as a call leaves it, or the link register leads out of this code.
 */
static __always_inline bool native_is_frameless(struct walk_state *walk)
{
    const struct registers *registers = &walk->registers;
    const struct mapping *mapping = walk_mapping(walk);

    if (!ARCH_HAS_LINK)
        return registers->sp % (2 * WORD) &&
               arch_is_call(native_code_at(walk, user_stack_refill(walk, registers->sp) - WORD));
    const __u64 link = registers->link & ARCH_CODE_MASK;

    return link - mapping->start >= mapping->end - mapping->start &&
           arch_is_call(native_code_at(walk, link - WORD)) &&
           link !=
               (user_stack_refill(walk, user_stack_frame_pointer(walk) + WORD) & ARCH_CODE_MASK);
}

/*
 * Generated code has no table, and is taken to keep frame pointers. Python's trampolines keep none,
 * but a call that returns to "add $N, %rsp; ret" says all there is to know of its frame.
 */
__noinline int native_guess_rule(struct walk_state *walk)
{
    if (!walk)
        return 0;
    const __u64 code = native_code_after_call(walk);
    const struct unwind_rule frameless = {.kind = RULE_OFFSET,
                                          .offset = ARCH_HAS_LINK ? 0 : WORD,
                                          .return_address = ARCH_HAS_LINK ? 0 : -1};

    walk->found = (union rule_words){.rule.kind = RULE_POINTER};
    if (!ARCH_HAS_LINK && (code & ADD_THEN_RETURN_MASK) == ADD_THEN_RETURN) {
        walk->found.rule = frameless;
        walk->found.rule.offset += (__s32)(code >> 24 & 0xff);
    } else if (walk->registers.how == REACHED_EXACTLY && native_is_frameless(walk)) {
        walk->found.rule = frameless;
    }
    return 0;
}

static __always_inline enum unwind native_step_by_program(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;
    const enum unwind outcome = program_run(walk);
    const __u64 *results = walk->program.results;

    if (outcome != UNWIND_CALLER)
        return outcome;
    native_step_to(walk, results[RESULT_CFA]);
    if (program_has_set(walk, RESULT_IP))
        registers->ip = results[RESULT_IP] & ARCH_CODE_MASK;
    if (program_has_set(walk, RESULT_SP))
        registers->sp = results[RESULT_SP];
    if (program_has_set(walk, RESULT_FP))
        registers->fp = (struct saved){.value = results[RESULT_FP]};
    if (program_has_set(walk, RESULT_LINK))
        registers->link = results[RESULT_LINK];
    return UNWIND_CALLER;
}

__noinline enum unwind native_step(struct walk_state *walk)
{
    if (!walk)
        return UNWIND_UNSURE;
    switch (walk->found.rule.kind) {
    case RULE_POINTER:
        return native_step_by_pointer(walk);
    case RULE_PROGRAM:
        return native_step_by_program(walk);
    case RULE_SIGNAL:
        return native_step_over_signal(walk);
    case RULE_OUTERMOST:
        return UNWIND_OUTERMOST;
    default:
        return UNWIND_UNSURE;
    }
}
