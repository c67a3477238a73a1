#include "unwind/native.h"
#include "unwind/rule_lookup.h"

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

__noinline __u64 unwind_read_afresh(struct scratch *scratch, __u64 address)
{
    const __u64 page = 1ULL << PAGE_SHIFT;
    __u64 word = 0;

    if (!scratch || address % sizeof(word))
        return 0;
    if (!scratch->copied_from) {
        /* The next page may not be there. */
        const __u64 bytes = at_most(page - address % page, sizeof(scratch->glimpse));

        if (!settings.user_memory)
            return 0;
        bpf_probe_read_user(scratch->glimpse, bytes, (void *)address); /* or zeros */
        scratch->glimpsed = address;
        scratch->glimpse_words = bytes / sizeof(word);
        return scratch->glimpse[0];
    }
    const struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 offset = address - (scratch->copied_from & ~1ULL);

    if (copy && offset < copy->bytes)
        bpf_probe_read_kernel(&word, sizeof(word),
                              copy->memory + at_most(offset, sizeof(copy->memory)));
    return word;
}

static __always_inline enum unwind unwind_signal(struct scratch *scratch)
{
    struct registers *registers = &scratch->registers;
    const __u64 context = registers->sp;

    registers->fp.at = context + SIGNAL_FP;
    registers->bx.at = context + SIGNAL_BX;
    registers->sp = unwind_read(scratch, context + SIGNAL_SP);
    registers->ip = unwind_read(scratch, context + SIGNAL_IP);
    registers->how = REACHED_EXACTLY;
    return UNWIND_CALLER;
}

static __always_inline enum unwind unwind_by_pointer(struct scratch *scratch)
{
    struct registers *registers = &scratch->registers;
    struct mm_struct *mm = AT(mm_struct, scratch->mm);
    const __u64 fp = register_value(scratch, &registers->fp);

    if (registers->how == REACHED_BY_RULE &&
        registers->sp + ENTRY_FRAME - BPF_CORE_READ(mm, start_stack) <= 2 * ENTRY_FRAME)
        return UNWIND_OUTERMOST;
    /* A chain of frame pointers ends in a zero. Anywhere else, a zero is more likely to be data. */
    if (!fp)
        return registers->how == REACHED_BY_POINTER ? UNWIND_OUTERMOST : UNWIND_UNSURE;
    if (fp % sizeof(fp) || fp - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    registers->sp = fp + 2 * sizeof(fp);
    registers->fp = (struct saved){.value = unwind_read(scratch, fp)};
    registers->ip = unwind_read(scratch, fp + sizeof(fp)) & ARCH_CODE_MASK;
    registers->bx = (struct saved){};
    registers->how = REACHED_BY_POINTER;
    return UNWIND_CALLER;
}

/*
 * Generated code has no table, and Python's trampolines keep no frame pointer. But a call that
 * returns to "add $N, %rsp; ret" says all there is to know of its frame.
 */
static __always_inline __u32 rule_from_code(const struct scratch *scratch)
{
    __u64 code = 0;

    if (scratch->registers.how != REACHED_EXACTLY && settings.user_memory && !scratch->copied_from)
        bpf_probe_read_user(&code, sizeof(code), (void *)scratch->registers.ip);

    if ((code & ADD_THEN_RETURN_MASK) != ADD_THEN_RETURN)
        return RULE_NONE;
    return RULE(RULE_SP, SAVED_UNCHANGED, SAVED_UNCHANGED, (code >> 24 & 0xff) / 8 + 1);
}

static __always_inline __u64 rule_cfa(struct scratch *scratch, __u32 rule)
{
    struct registers *registers = &scratch->registers;
    const __u64 offset = RULE_OFFSET(rule) * sizeof(__u64);

    switch (RULE_KIND(rule)) {
    case RULE_SP:
    case RULE_FP:
        return unwind_usual_cfa(scratch, rule);
    case RULE_BX:
        return register_value(scratch, &registers->bx) + offset;
    case RULE_REALIGNED:
        registers->fp = (struct saved){.at = register_value(scratch, &registers->fp)};
        return unwind_read(scratch, registers->fp.at - offset);
    case RULE_SP_STORED:
        return unwind_read(scratch, registers->sp + offset) + sizeof(__u64);
    case RULE_PLT:
        return registers->sp + (registers->ip % 16 >= RULE_OFFSET(rule) ? 16 : 8);
    default:
        return 0;
    }
}

__noinline enum unwind unwind_step(struct scratch *scratch, __u64 file, __u64 offset)
{
    if (!scratch)
        return UNWIND_UNSURE;
    if (!ARCH_HAS_RULES)
        return unwind_by_pointer(scratch);
    const __u32 rule =
        file == FILE_UNKNOWN ? rule_from_code(scratch) : known_rule(scratch, file, offset);

    if (rule == RULE_NOT_LOADED) {
        /* The frame pointer is the best there is, but it may pass over callers. */
        scratch->degraded |= 1 << DEGRADED_NO_UNWIND;
        scratch->key.flags |= ROW_TRUNCATED;
    }
    if (rule == RULE_NOT_LOADED || RULE_KIND(rule) == RULE_NONE)
        return unwind_by_pointer(scratch);
    if (RULE_KIND(rule) == RULE_OUTERMOST)
        return UNWIND_OUTERMOST;
    if (RULE_KIND(rule) == RULE_SIGNAL)
        return unwind_signal(scratch);

    return unwind_to(scratch, rule, rule_cfa(scratch, rule));
}
