#include "unwind/stack_end.h"
#include "task.h"
#include "unwind/frames.h"
#include "unwind/native.h"

/* The dynamic linker's first function has no rule, but it runs at the very top of the stack. */
#define ENTRY_FRAME 32
#define CALL_ALIGNMENT 16
/* A thread is charged a whole tick, of up to 10 ms, for the first instruction that one meets. */
#define NEW_THREAD_NS 20000000

static __always_inline bool stack_end_is_near_top(struct mm_struct *mm, __u64 sp)
{
    return sp + ENTRY_FRAME - BPF_CORE_READ(mm, start_stack) <= 2 * ENTRY_FRAME;
}

/*
 * Whoever makes a fiber's stack may leave a null return address on top. But zeros are common, so it
 * takes a file's own rule, and one with a frame: careless assembly claims to have none.
 */
static __always_inline bool stack_end_is_null(const struct walk_state *walk, struct mm_struct *mm)
{
    const __u64 sp = walk->registers.sp;

    if (walk->found.rule.marks & MARK_DERIVED)
        return stack_end_is_near_top(mm, sp);
    return !(sp % CALL_ALIGNMENT) && sp - walk->callee.sp > WORD;
}

/* Or it is the start of a function that ends the fiber, which follows no call. */
static __always_inline bool stack_end_is_planted(const struct walk_state *walk, __u64 ip, __u64 sp,
                                                 bool follows_padding)
{
    /* That function has not run yet, so its code may not be resident. */
    const __u64 code = follows_padding ? 0 : native_code_at(walk, ip - WORD);

    return !(sp % CALL_ALIGNMENT) && (follows_padding || (code && !arch_is_call(code)));
}

__noinline int stack_end_check(struct scratch *scratch)
{
    if (!scratch || frames_are_full(scratch))
        return 0;
    struct walk_state *walk = &scratch->walk;
    struct mm_struct *mm = AT(mm_struct, walk->mm);
    const struct registers *registers = &walk->registers;
    const __u64 last = frames_last(scratch);
    const bool is_last = frame_word_value(last) == registers->ip - 1 - walk_mapping(walk)->bias;
    const __u64 ip = is_last ? registers->ip : walk->callee.ip;
    const __u64 sp = is_last ? registers->sp : walk->callee.sp;

    if (walk->is_new_thread || stack_end_is_near_top(mm, sp))
        walk->outcome = UNWIND_OUTERMOST;
    if (frame_word_type(last) != FRAME_FILE || registers->how != REACHED_BY_RULE ||
        registers->sp - walk->callee.sp > LARGEST_FRAME)
        return 0;
    if (!is_last && !registers->ip && stack_end_is_null(walk, mm))
        walk->outcome = UNWIND_OUTERMOST;
    if ((is_last || walk->callee.how == REACHED_BY_RULE) && walk->outcome != UNWIND_OUTERMOST &&
        stack_end_is_planted(walk, ip, sp, is_last && walk->found.rule.kind == RULE_PADDING)) {
        frames_replace_last(scratch, last + 1); /* the byte before it is another function's */
        walk->outcome = UNWIND_OUTERMOST;
    }
    return 0;
}

/* It has a stack of its own, but is still in the code whose rule leads to its parent's callers. */
__noinline int stack_end_check_new_thread(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct walk_state *walk = &scratch->walk;
    struct task_struct *task = AT(task_struct, walk->task);
    struct pt_regs *regs = &scratch->saved_registers;
    struct mm_struct *mm = AT(mm_struct, walk->mm);

    if (BPF_CORE_READ(task, utime) > NEW_THREAD_NS)
        return 0;
    task_copy_user_registers(task, regs);
    walk->is_new_thread = arch_has_cloned(regs) || (arch_system_call(regs) == SYSTEM_CALL_CLONE3 &&
                                                    BPF_CORE_READ(mm, mm_users.counter) > 1);
    if (walk->is_new_thread) {
        walk->registers.sp = walk->registers.link = UNKNOWN_VALUE;
        walk->registers.fp.value = UNKNOWN_VALUE;
    }
    return 0;
}
