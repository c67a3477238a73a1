#include "elf/unwind/go_rules.h"

#define FLAG_OUTERMOST 1
#define FLAG_SETS_SP 2

/* From 1.17 a register has the running goroutine, or its thread's own for the system stack. */
#define X86_GOROUTINE 14
#define ARM64_GOROUTINE 28
#define ARM64_CALLERS_LINK 3 /* where morestack is given that */

/* Fields of the runtime's g and m. Those that vary by version are read from its code. */
#define G_STACK_TOP 8
#define G_THREAD 48
#define G_SAVED_SP 56
#define G_SAVED_IP 64
#define M_GOROUTINE_AT_LEAST 128

struct go {
    struct rule_table *table;
    const struct arch *arch;
    int64_t m_goroutine; /* 0 if it is not known */
};

/* On arm64 the return address is where the prologue put it, whatever was added to the frame since.
 */
static struct unwind_rule frame_of_size(const struct arch *arch, int64_t size, int64_t first_size)
{
    struct unwind_rule rule = frame_entry_rule(arch);

    if (size < 0 || size % WORD || size >= LARGEST_RULE_OFFSET - WORD ||
        (!arch->pushed_bytes && first_size / WORD >= INT16_MAX))
        return (struct unwind_rule){.kind = RULE_UNSURE};
    rule.offset += (int32_t)size;
    if (size && !arch->pushed_bytes)
        rule.return_address = (int16_t)(-first_size / WORD);
    if (size)
        rule.fp = (int16_t)(rule.return_address - 1);
    return rule;
}

/* The table has pairs: by how much the size changes, and for how many units of code that holds. */
struct sizes {
    struct cursor table;
    int64_t size, first_size; /* the second is the first that was not 0 */
    uint64_t start, end;      /* from the function's start */
};

static bool sizes_next(struct sizes *sizes, const struct arch *arch)
{
    const uint32_t change = cursor_uleb128(&sizes->table);

    if (!change && sizes->end)
        return false;
    sizes->size += (int32_t)(change >> 1 ^ -(change & 1));
    sizes->first_size = sizes->first_size ? sizes->first_size : sizes->size;
    sizes->start = sizes->end;
    sizes->end += (uint64_t)(uint32_t)cursor_uleb128(&sizes->table) * (arch->pushed_bytes ? 1 : 4);
    return !sizes->table.failed && sizes->end > sizes->start;
}

static int64_t first_size(const struct go *go, const struct go_function *function)
{
    struct sizes each = {.table = function->sizes, .size = -1};

    while (!each.first_size && each.end < function->range.size && sizes_next(&each, go->arch))
        continue;
    return each.first_size;
}

struct wanted_effect {
    int kind;
    bool after_call;
    int value, base; /* -1 for any */
    int32_t least_offset;
};

/* The offset in the function's first instruction of that kind; -1 if it has none. */
static int64_t effect_find(const struct go *go, const struct go_function *function,
                           struct wanted_effect wanted)
{
    for (struct cursor code = function->code; cursor_has_more(&code);) {
        const struct instruction each = go->arch->decode(code, 0);
        const struct effect *effect = each.effects;

        cursor_take(&code, each.length);
        if (wanted.after_call)
            wanted.after_call = each.flow != FLOW_CALL;
        else if (each.count && (int)effect->kind == wanted.kind &&
                 effect->offset >= wanted.least_offset &&
                 (wanted.value < 0 || effect->value == wanted.value) &&
                 (wanted.base < 0 || effect->base == wanted.base))
            return effect->offset;
    }
    return -1;
}

/* Leaves the thread's goroutine on top. Without one, the system stack is all that there is. */
static struct program goroutine_find(const struct go *go)
{
    struct program program = {.length = go->m_goroutine > 0 ? 0 : LONGEST_PROGRAM};

    program_add(&program, OP_REGISTER, go->arch->pushed_bytes ? X86_GOROUTINE : ARM64_GOROUTINE, 0);
    program_add(&program, OP_LOAD, 0, G_THREAD);
    program_add(&program, OP_LOAD, 0, go->m_goroutine);
    program_add(&program, OP_OUTERMOST_IF_ZERO, 0, 0);
    return program;
}

static void field_set(struct program *program, int64_t field, enum result result)
{
    program_add(program, OP_PICK, 0, 0);
    program_add(program, OP_LOAD, 0, field);
    program_add(program, OP_SET, result, 0);
}

/* With the stack pointer that the function had on top, the rest is as in any other. */
static struct unwind_rule frame_resume(const struct go *go, const struct go_function *function,
                                       struct program *program)
{
    const int64_t size = first_size(go, function);
    const struct unwind_rule rule = frame_of_size(go->arch, size, size);

    program_add(program, OP_PICK, 0, rule.offset);
    program_add(program, OP_SET, RESULT_CFA, 0);
    return rule_table_add_program(go->table, program, rule);
}

static struct unwind_rule systemstack_rule(const struct go *go, const struct go_function *function)
{
    struct program program = goroutine_find(go);

    program_add(&program, OP_LOAD, 0, G_SAVED_SP);
    return frame_resume(go, function, &program);
}

/* The goroutine has stopped at the very start of the function whose frame did not fit. */
static struct unwind_rule morestack_rule(const struct go *go, const struct go_function *function)
{
    const struct wanted_effect link = {EFFECT_STORE, false, ARM64_CALLERS_LINK, ARM64_GOROUTINE, 0};
    struct program program = goroutine_find(go);

    field_set(&program, G_SAVED_SP, RESULT_CFA);
    field_set(&program, G_SAVED_IP, RESULT_IP);
    if (!go->arch->pushed_bytes)
        field_set(&program, effect_find(go, function, link), RESULT_LINK);
    return rule_table_add_program(go->table, &program, (struct unwind_rule){.fp = SAVED_UNKNOWN});
}

/* C may call back and so move the goroutine's stack. Its frame is kept as a depth from the top. */
static struct unwind_rule asmcgocall_rule(const struct go *go, const struct go_function *function)
{
    const int64_t goroutine =
        effect_find(go, function, (struct wanted_effect){EFFECT_LOAD, true, -1, go->arch->sp, 0});
    struct program program = {.length = goroutine < 0 ? LONGEST_PROGRAM : 0};

    program_add(&program, OP_REGISTER, go->arch->sp, goroutine);
    program_add(&program, OP_LOAD, 0, 0);
    program_add(&program, OP_LOAD, 0, G_STACK_TOP);
    program_add(&program, OP_REGISTER, go->arch->sp,
                goroutine + (go->arch->pushed_bytes ? -WORD : WORD));
    program_add(&program, OP_LOAD, 0, 0);
    program_add(&program, OP_MINUS, 0, 0);
    return frame_resume(go, function, &program);
}

/* The goroutine that called it may be running elsewhere by now. */
static struct unwind_rule mcall_rule(G_GNUC_UNUSED const struct go *go,
                                     G_GNUC_UNUSED const struct go_function *function)
{
    return (struct unwind_rule){.kind = RULE_OUTERMOST};
}

static const struct {
    const char *name;
    struct unwind_rule (*rule)(const struct go *go, const struct go_function *function);
} switchers[] = {{"runtime.systemstack", systemstack_rule},
                 {"runtime.morestack", morestack_rule},
                 {"runtime.asmcgocall", asmcgocall_rule},
                 {"runtime.mcall", mcall_rule}};

/* C or the kernel calls these, or is returned to, so more than the frame's size matters. */
static const char *const derived[] = {"crosscall2", "runtime.sigtramp", "runtime.sigreturn",
                                      "runtime.sigreturn__sigaction", NULL};

/* A signal's handler makes up a call to it. On arm64 that puts the link register on the stack. */
static struct unwind_rule preemption_rule(const struct go *go, struct unwind_rule rule)
{
    struct program program = {0};

    program_add(&program, OP_REGISTER, go->arch->sp, rule.offset);
    field_set(&program, 0, RESULT_LINK);
    program_add(&program, OP_PICK, 0, 2 * WORD);
    program_add(&program, OP_SET, RESULT_SP, 0);
    program_add(&program, OP_SET, RESULT_CFA, 0);
    return rule_table_add_program(go->table, &program, rule);
}

static void function_add(const struct go *go, const struct go_function *function)
{
    const bool is_outermost =
        (function->flags & FLAG_OUTERMOST) || g_str_equal(function->name, "runtime.goexit");
    const bool is_preemption =
        !go->arch->pushed_bytes && g_str_equal(function->name, "runtime.asyncPreempt");
    const struct symbol range = function->range;
    struct sizes each = {.table = function->sizes, .size = -1};

    if (!is_outermost && (function->flags & FLAG_SETS_SP))
        return;
    while (each.end < range.size && sizes_next(&each, go->arch)) {
        const struct unwind_rule rule = frame_of_size(go->arch, each.size, each.first_size);

        rule_table_add(go->table, range.address + each.start,
                       is_outermost    ? (struct unwind_rule){.kind = RULE_OUTERMOST}
                       : is_preemption ? preemption_rule(go, rule)
                                       : rule);
    }
    rule_table_add(go->table, range.address + MIN(each.end, range.size),
                   (struct unwind_rule){.kind = RULE_UNSURE});
}

static bool switcher_add(const struct go *go, const struct go_function *function, GArray *switches)
{
    for (size_t i = 0; i < G_N_ELEMENTS(switchers); i++) {
        if (g_str_equal(function->name, switchers[i].name) &&
            switches->len < 4 * G_N_ELEMENTS(switchers)) {
            const struct stack_switch found = {function->range, switchers[i].rule(go, function)};

            g_array_append_val(switches, found);
            return true;
        }
    }
    return false;
}

void go_rules_add(struct rule_table *table, const struct arch *arch, const GArray *functions,
                  GArray *switches)
{
    const struct wanted_effect goroutine = {EFFECT_LOAD, true, -1, -1, M_GOROUTINE_AT_LEAST};
    const struct go_function *all = (const struct go_function *)functions->data;
    struct go go = {table, arch, 0};

    for (guint i = 0; i < functions->len && go.m_goroutine <= 0; i++)
        if (g_str_equal(all[i].name, switchers[0].name) && (all[i].flags & FLAG_SETS_SP))
            go.m_goroutine = effect_find(&go, &all[i], goroutine);
    for (guint i = 0; i < functions->len; i++)
        if (!switcher_add(&go, &all[i], switches) && !g_strv_contains(derived, all[i].name))
            function_add(&go, &all[i]);
}
