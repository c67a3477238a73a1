/* CRuby, in a program or in libruby. */
#include "elf/runtimes/runtime.h"

/*
 * YJIT's entry saves a few registers, and nothing that it runs has a frame of its own. A stub saves
 * six more before it calls the compiler.
 */
#define JIT_SLACK 12
/* The table of symbols starts with the next ID, which is about this at first, and then zeros. */
#define LEAST_FIRST_ID 200
#define MOST_FIRST_ID 400
#define SYMBOLS_SET 8

/* From tools/layouts.py. */
static const struct {
    uint8_t major, minor;
    struct ruby_layout layout;
} layouts[] = {
    {3, 1, {64, 16, 4096, 0, 0, 24}},    {3, 2, {64, 24, 4096, 0, 0, 32}},
    {3, 3, {56, 24, 4096, 152, 128, 0}}, {3, 4, {56, 24, 8192, 152, 128, 0}},
    {4, 0, {56, 24, 8192, 152, 136, 0}},
};

static const struct used_text collector[] = {
    {"during_gc != 0", ROLE_COLLECTOR}, {"obj_free() called for broken object", ROLE_COLLECTOR}};

static const char *const compilers[] = {"rb_yjit_compile_iseq*", "rb_yjit_iseq_gen_entry_point*",
                                        "_ZN4yjit4core15branch_stub_hit*",
                                        "_ZN4yjit4core14entry_stub_hit*"};

/* Where that is hidden, it is by far the largest function that rb_iseq_eval goes to. */
static uint64_t loop_find(const struct code *code, uint64_t evaluate)
{
    const uint64_t named = code_symbol(code, "rb_vm_exec").st_value;
    g_autoptr(GArray) references =
        code_references(code, builder_function_at(code->builder, evaluate), code->segment.p_vaddr,
                        code->segment.p_filesz);
    struct symbol largest = {0};

    for (guint i = 0; i < references->len; i++) {
        const struct reference *reference = &g_array_index(references, struct reference, i);
        const struct symbol callee = builder_function_at(code->builder, reference->to);

        if (reference->kind <= REFERENCE_JUMP && callee.address == reference->to &&
            callee.size > largest.size)
            largest = callee;
    }
    return named ? named : largest.address;
}

/* It is always hidden, but one exported function starts by reading its second field. */
static uint64_t symbols_find(const struct code *code)
{
    const GElf_Sym reader = code_symbol(code, "rb_sym_all_symbols");
    g_autoptr(GArray) references =
        code_references(code, (struct symbol){reader.st_value, reader.st_size, 0}, 1, UINT32_MAX);

    for (guint i = 0; i < references->len; i++) {
        const uint64_t table = g_array_index(references, struct reference, i).to - SYMBOLS_SET;
        struct cursor data = code_data(code, table);
        const uint64_t first_id = cursor_unsigned(&data, sizeof(uint64_t));

        if (first_id >= LEAST_FIRST_ID && first_id <= MOST_FIRST_ID &&
            !cursor_unsigned(&data, sizeof(uint64_t)) && !cursor_unsigned(&data, sizeof(uint64_t)))
            return table;
    }
    return 0;
}

void ruby_read(const struct code *code, uint64_t function, struct runtime *runtime)
{
    const uint64_t version = code_symbol(code, "ruby_version").st_value;

    if (!version)
        return;
    runtime_parse_version(runtime, code_data(code, version));
    code_mark_loop(code, loop_find(code, function));
    runtime->globals = symbols_find(code);
    for (size_t i = 0; runtime->globals && i < G_N_ELEMENTS(layouts); i++) {
        if (layouts[i].major == runtime->major && layouts[i].minor == runtime->minor) {
            runtime->ruby = layouts[i].layout;
            runtime->supported = true;
        }
    }
    runtime->jit_rule = (struct unwind_rule){.kind = RULE_OFFSET,
                                             .base = BASE_SP,
                                             .offset = WORD,
                                             .return_address = -1,
                                             .saved = FOLLOWED_ALL_UNKNOWN};
    runtime->jit_slack = JIT_SLACK;
    code_mark_users(code, collector, G_N_ELEMENTS(collector));
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        code_mark_named(code, compilers[i], ROLE_COMPILER);
}
