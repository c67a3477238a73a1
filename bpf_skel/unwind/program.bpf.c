#include "unwind/program.h"
#include "task.h"
#include "unwind/chunks.h"
#include "unwind/user_stack.h"

/* One of the task's own registers, as they were when it last left user mode. */
static __always_inline __u64 program_task_register(const struct walk_state *walk, __u32 number)
{
    struct task_struct *task = AT(task_struct, walk->task);
    const struct pt_regs *regs = BPF_CORE_READ(task, stack) + state.registers_offset;
    __u64 value = 0;

    /* A precise event has other registers than its interrupt had. */
    kernel_read(&value, WORD, (const char *)regs + ARCH_IP_IN_TASK);
    if (value != walk->interrupted_at)
        return UNKNOWN_VALUE;
    kernel_read(&value, WORD, (const __u64 *)regs + arch_task_word(number));
    return value;
}

/* Where the last of the frames so far to save a register has put it; 0 if none has. */
__noinline __u64 program_find_save(const struct walk_state *walk, __u32 field)
{
#pragma nounroll
    for (__u32 back = 1; walk && back < RECENT_SAVES; back++) {
        if (back > LOAD_ONCE(walk->saves_count))
            return 0;
        const struct save *save = &walk->saves[(walk->saves_count - back) % RECENT_SAVES];
        const __u64 words = save->saved >> field * FOLLOWED_BITS & (2 * FOLLOWED_UNKNOWN - 1);

        if (words == FOLLOWED_UNKNOWN || (words && field == FOLLOWED_REGISTERS))
            break;
        if (words)
            return save->return_address + WORD * ((words ^ FOLLOWED_UNKNOWN) - FOLLOWED_UNKNOWN);
    }
    return UNKNOWN_VALUE;
}

/* One that calls need not keep is taken to be kept, or the rule would not ask for it. */
static __always_inline __u64 program_register(struct walk_state *walk, __u32 number)
{
    const __u8 followed[] = ARCH_FOLLOWED;
    __u32 field = FOLLOWED_REGISTERS;

    if (number == ARCH_SP)
        return walk->registers.sp;
    if (number == ARCH_FP)
        return user_stack_frame_pointer(walk);
    if (number == ARCH_LINK)
        return walk->registers.link;
    if (number >= ARCH_IP)
        return walk->registers.ip;
#pragma unroll
    for (__u32 i = 0; i < FOLLOWED_REGISTERS; i++)
        if (number == followed[i])
            field = i;
    const __u64 place = program_find_save(walk, field);

    if (!place && !walk->signal_context)
        return program_task_register(walk, number);
    return user_stack_read(walk, place ?: walk->signal_context + WORD * arch_signal_word(number));
}

/* The values go round, so that no program can reach beyond them. */
static __always_inline __u64 *program_value(struct walk_state *walk, __u32 below_top)
{
    return &walk->program.values[(walk->program.depth - below_top) % PROGRAM_VALUES];
}

static __always_inline __u64 program_combine(enum opcode opcode, __u64 left, __u64 right)
{
    switch (opcode) {
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_TIMES:
        return left * right;
    case OP_AND:
        return left & right;
    case OP_SHIFT_LEFT:
        return left << (right & 63);
    default:
        return (__s64)left >= (__s64)right;
    }
}

__noinline enum unwind program_step(struct walk_state *walk)
{
    const union unwind_word *word = walk ? chunks_word(walk->program.next++) : NULL;

    if (!word)
        return UNWIND_UNSURE;
    const struct unwind_operation *operation = &word->operation;
    __u64 value = (__s64)operation->operand;

    switch (operation->opcode) {
    case OP_END:
        return program_has_set(walk, RESULT_CFA) ? UNWIND_CALLER : UNWIND_UNSURE;
    case OP_OUTERMOST_IF_ZERO:
        return *program_value(walk, 0) ? UNWIND_PAUSED : UNWIND_OUTERMOST;
    case OP_SET:
        walk->program.results[operation->number % PROGRAM_VALUES] = *program_value(walk, 0);
        walk->program.set |= 1 << operation->number % PROGRAM_VALUES;
        walk->program.depth--;
        return UNWIND_PAUSED;
    case OP_CONSTANT:
        break;
    case OP_REGISTER:
        value += program_register(walk, operation->number);
        break;
    case OP_RESULT:
        value += walk->program.results[operation->number % PROGRAM_VALUES];
        break;
    case OP_PICK:
        value += *program_value(walk, operation->number);
        break;
    case OP_LOAD:
        value = user_stack_read(walk, *program_value(walk, 0) + value);
        walk->program.depth--;
        break;
    default:
        value =
            program_combine(operation->opcode, *program_value(walk, 1), *program_value(walk, 0));
        walk->program.depth -= 2;
    }
    walk->program.depth++;
    *program_value(walk, 0) = value;
    return UNWIND_PAUSED;
}
