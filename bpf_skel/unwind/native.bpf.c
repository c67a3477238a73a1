#include "unwind/native.h"

#define WORD 8

/* The dynamic linker's first function has no rule, but it runs at the very top of the stack. */
#define ENTRY_FRAME 32

/* 48 83 c4 N c3, where N is a multiple of 8 below 128. */
#define ADD_THEN_RETURN 0xc300c48348ULL
#define ADD_THEN_RETURN_MASK 0xff87ffffffULL

/* Within the ucontext that the kernel puts on the stack for a signal handler. */
#define SIGNAL_FP 120
#define SIGNAL_BX 128
#define SIGNAL_SP 160
#define SIGNAL_IP 168

static __always_inline enum unwind native_step_over_signal(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;
    const __u64 context = registers->sp;

    registers->fp.at = context + SIGNAL_FP;
    registers->bx.at = context + SIGNAL_BX;
    registers->sp = user_stack_read(walk, context + SIGNAL_SP);
    registers->ip = user_stack_read(walk, context + SIGNAL_IP);
    registers->how = REACHED_EXACTLY;
    return UNWIND_CALLER;
}

static __always_inline enum unwind native_step_by_pointer(struct walk_state *walk)
{
    struct registers *registers = &walk->registers;
    struct mm_struct *mm = AT(mm_struct, walk->mm);
    const __u64 fp = native_register(walk, &registers->fp);

    if (registers->how == REACHED_BY_RULE &&
        registers->sp + ENTRY_FRAME - BPF_CORE_READ(mm, start_stack) <= 2 * ENTRY_FRAME)
        return UNWIND_OUTERMOST;
    /* A chain of frame pointers ends in a zero. Anywhere else, a zero is more likely to be data. */
    if (!fp)
        return registers->how == REACHED_BY_POINTER ? UNWIND_OUTERMOST : UNWIND_UNSURE;
    if (fp % sizeof(fp) || fp - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    registers->sp = fp + 2 * sizeof(fp);
    registers->fp = (struct saved){.value = user_stack_read(walk, fp)};
    registers->ip = user_stack_read(walk, fp + sizeof(fp)) & ARCH_CODE_MASK;
    registers->bx = (struct saved){};
    registers->how = REACHED_BY_POINTER;
    return UNWIND_CALLER;
}

/*
 * Generated code has no table, and Python's trampolines keep no frame pointer. But a call that
 * returns to "add $N, %rsp; ret" says all there is to know of its frame.
 */
__noinline int native_guess_rule(struct walk_state *walk)
{
    if (!walk)
        return 0;
    const __u64 code = native_code_after_call(walk);

    walk->found = (union rule_words){.rule.kind = RULE_NONE};
    if ((code & ADD_THEN_RETURN_MASK) == ADD_THEN_RETURN)
        walk->found.rule = (struct unwind_rule){.kind = RULE_OFFSET,
                                                .base = BASE_SP,
                                                .offset = (code >> 24 & 0xff) + WORD,
                                                .return_address = -WORD};
    return 0;
}

__noinline enum unwind native_step(struct walk_state *walk)
{
    if (!walk)
        return UNWIND_UNSURE;
    const struct unwind_rule *rule = &walk->found.rule;

    if (!ARCH_HAS_RULES || rule->kind == RULE_NONE)
        return native_step_by_pointer(walk);
    if (rule->kind == RULE_OUTERMOST)
        return UNWIND_OUTERMOST;
    if (rule->kind == RULE_SIGNAL)
        return native_step_over_signal(walk);

    const __u64 base = native_base(walk);
    __u64 cfa = base + rule->offset;

    if (rule->kind == RULE_STORED) {
        cfa = user_stack_read(walk, cfa) + WORD;
    } else if (rule->kind == RULE_REALIGNED) {
        walk->registers.fp = (struct saved){.at = base};
        cfa = user_stack_read(walk, cfa);
    } else if (rule->kind == RULE_PLT) {
        cfa = base + (walk->registers.ip % 16 >= (__u32)rule->offset ? 2 * WORD : WORD);
    } else if (rule->kind != RULE_OFFSET) {
        return UNWIND_UNSURE;
    }
    return native_step_to(walk, cfa);
}
