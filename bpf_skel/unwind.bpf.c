#include "unwind.h"
#include "known.h"

/* Code without frame pointers keeps other things in the register; few of them look like this. */
#define LARGEST_FRAME (8 << 20)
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

/* A word of the user stack; 0 if it cannot be read. */
__noinline __u64 unwind_read(const struct scratch *scratch, __u64 address)
{
    __u64 word = 0;

    if (!scratch)
        return 0;
    if (!scratch->copied_from) {
        if (settings.user_memory)
            bpf_probe_read_user(&word, sizeof(word), (void *)address);
        return word;
    }
    const struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 offset = address - (scratch->copied_from & ~1ULL);
    if (copy && offset < copy->bytes && offset % sizeof(word) == 0)
        bpf_probe_read_kernel(&word, sizeof(word),
                              copy->memory + at_most(offset, sizeof(copy->memory)));
    return word;
}

/* Most frames save these registers and few use them, so they are read only when they are needed. */
static __always_inline __u64 register_value(const struct scratch *scratch,
                                            const struct saved *saved)
{
    return saved->at ? unwind_read(scratch, saved->at) : saved->value;
}

static __always_inline void register_follow(struct saved *saved, __u64 cfa, __u64 where)
{
    if (where != SAVED_UNCHANGED)
        *saved = (struct saved){.at = where == SAVED_UNKNOWN ? 0 : cfa - where * sizeof(__u64)};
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
    registers->ip = unwind_read(scratch, fp + sizeof(fp));
    registers->fp.at = fp;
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
    const __u64 code =
        scratch->registers.how == REACHED_EXACTLY ? 0 : unwind_read(scratch, scratch->registers.ip);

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
        return registers->sp + offset;
    case RULE_FP:
        return register_value(scratch, &registers->fp) + offset;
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
    struct registers *registers = &scratch->registers;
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

    const __u64 cfa = rule_cfa(scratch, rule);
    if (cfa <= registers->sp || cfa - registers->sp > LARGEST_FRAME)
        return UNWIND_UNSURE;
    register_follow(&registers->fp, cfa, RULE_SAVED_FP(rule));
    register_follow(&registers->bx, cfa, RULE_SAVED_BX(rule));
    registers->ip = unwind_read(scratch, cfa - sizeof(cfa));
    registers->sp = cfa;
    registers->how = REACHED_BY_RULE;
    return UNWIND_CALLER;
}
