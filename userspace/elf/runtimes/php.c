/* PHP, in any of its programs or in a server's module. */
#include "elf/runtimes/runtime.h"

#define VERSION_HEADER "X-Powered-By: PHP/"
#define JIT_SLACK 12

/* From tools/layouts.py. */
static const struct {
    uint8_t major, minor;
    struct php_layout layout;
} layouts[] = {
    {7, 4, {488, 24, 40, 48, 8, 16, 136, 8, 16, 24}},
    {8, 0, {488, 24, 40, 48, 8, 16, 144, 8, 16, 24}},
    {8, 1, {488, 24, 40, 48, 8, 16, 144, 8, 16, 24}},
    {8, 2, {488, 24, 40, 48, 8, 16, 152, 8, 16, 24}},
    {8, 3, {488, 24, 40, 48, 8, 16, 144, 8, 16, 24}},
    {8, 4, {488, 24, 40, 48, 8, 16, 168, 8, 16, 24}},
    {8, 5, {512, 24, 40, 48, 8, 16, 168, 8, 16, 24}},
};

static const char *const compilers[] = {"zend_jit_trace_hot_*", "zend_jit_compile_*",
                                        "zend_jit_op_array*", "zend_jit_script*",
                                        "zend_real_jit_func*"};

void php_read(const struct code *code, uint64_t function, struct runtime *runtime)
{
    const uint64_t header = code_find_text(code, VERSION_HEADER, true);
    const struct symbol loop = builder_function_at(code->builder, function);

    if (!header)
        return;
    runtime_parse_version(runtime, code_data(code, header + strlen(VERSION_HEADER)));
    code_mark_loop(code, function);
    /* A thread-safe build has none. */
    runtime->globals = code_symbol(code, "executor_globals").st_value;
    for (size_t i = 0; runtime->globals && i < G_N_ELEMENTS(layouts); i++) {
        if (layouts[i].major == runtime->major && layouts[i].minor == runtime->minor) {
            runtime->php = layouts[i].layout;
            runtime->supported = true;
        }
    }
    /* The loop jumps to the JIT's code, which goes on in its frame. */
    runtime->jit_rule = rule_table_at(builder_rules(code->builder), loop.address + loop.size / 2);
    runtime->jit_slack = JIT_SLACK;
    runtime->jit_is_shared = true;
    code_mark_named(code, "zend_gc_collect_cycles*", ROLE_COLLECTOR);
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        code_mark_named(code, compilers[i], ROLE_COMPILER);
}
