/* Node, whose V8 exports its offsets as constants for debuggers. */
#include "elf/runtimes/runtime.h"

#define VERSION_PREFIX "node.js/v"
#define OLDEST 18
#define NEWEST 26
#define LARGEST_CONSTANT 512

#define FIELD(name) offsetof(struct javascript_layout, name)

/* A field's constant ends in the name of its type, which changes often. */
static const struct {
    size_t field;
    const char *pattern;
} constants[] = {
    {FIELD(function_shared), "v8dbg_class_JSFunction__shared__*"},
    {FIELD(shared_name), "v8dbg_class_SharedFunctionInfo__name_or_scope_info__*"},
    {FIELD(shared_script), "v8dbg_class_SharedFunctionInfo__script*"},
    {FIELD(shared_flags), "v8dbg_class_SharedFunctionInfo__flags__*"},
    {FIELD(script_source), "v8dbg_class_Script__source__*"},
    {FIELD(script_name), "v8dbg_class_Script__name__*"},
    {FIELD(script_line_ends), "v8dbg_class_Script__line_ends__*"},
    {FIELD(scope_first_variable), "v8dbg_scopeinfo_idx_first_vars"},
    {FIELD(shared_type), "v8dbg_type_SharedFunctionInfo__*"},
    {FIELD(script_type), "v8dbg_type_Script__*"},
    {FIELD(scope_type), "v8dbg_type_ScopeInfo__*"},
    {FIELD(debug_type), "v8dbg_type_DebugInfo__*"},
    {FIELD(wasm_frame), "v8dbg_frametype_WasmFrame"},
};

static const char *const collectors[] = {"_ZN2v88internal4Heap14CollectGarbageE*",
                                         "_ZN2v88internal4Heap24PerformGarbageCollectionE*",
                                         "_ZN2v88internal18IncrementalMarking4StepE*",
                                         "_ZN2v88internal17ConcurrentMarking*Run*",
                                         "_ZN2v88internal7Sweeper*Job3RunE*",
                                         "_ZN2v88internal18ScavengerCollector7JobTask3RunE*",
                                         "_ZN2v88internal*ScavengerJobTask3RunE*",
                                         "_ZN2v88internal*PageEvacuationJob3RunE*",
                                         "_ZN2v88internal*PointersUpdatingJob3RunE*"};

static const char *const compilers[] = {
    "_ZN2v88internal8Compiler*Compile*", "_ZN2v88internal23OptimizedCompilationJob*JobE*",
    "_ZN2v88internal21BaselineBatchCompiler*", "_ZN2v88internal8baseline*Compile*"};

/* From 24 a stripped file names none of those, but their like use these names for tracing. */
static const struct used_text traced[] = {
    {"MajorGC", ROLE_COLLECTOR},
    {"V8.GC_MC_INCREMENTAL", ROLE_COLLECTOR},
    {"V8.GC_MC_BACKGROUND_MARKING", ROLE_COLLECTOR},
    {"V8.GC_MC_BACKGROUND_SWEEPING", ROLE_COLLECTOR},
    {"V8.GC_SCAVENGER_BACKGROUND_SCAVENGE_PARALLEL", ROLE_COLLECTOR},
    {"V8.CompileCode", ROLE_COMPILER},
    {"V8.OptimizeBackground", ROLE_COMPILER},
    {"V8.MaglevBackground", ROLE_COMPILER},
};

static void roles_mark(const struct code *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++)
        code_mark_named(code, collectors[i], ROLE_COLLECTOR);
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        code_mark_named(code, compilers[i], ROLE_COMPILER);
    if (!code_symbol(code, collectors[0]).st_value)
        code_mark_users(code, traced, G_N_ELEMENTS(traced));
}

static uint16_t constant_read(const struct code *code, const char *pattern)
{
    const uint64_t address = code_symbol(code, pattern).st_value;
    struct cursor data = code_data(code, address);
    const uint64_t value = cursor_unsigned(&data, sizeof(int32_t));

    return address && value < LARGEST_CONSTANT ? value : 0;
}

static bool constants_fill(struct javascript_layout *layout, const struct code *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        const uint16_t value = constant_read(code, constants[i].pattern);

        if (!value)
            return false;
        memcpy((char *)layout + constants[i].field, &value, sizeof(value));
    }
    return constant_read(code, "v8dbg_TaggedSize") == sizeof(uint64_t); /* no compressed pointers */
}

/* The builtins have no symbols in a stripped file, but they are its longest code without rules. */
static void builtins_mark(const struct code *code, struct javascript_layout *layout)
{
    struct rule_table *table = builder_rules(code->builder);
    struct elf_section text;
    struct symbol longest = {0};

    if (!section_find(code->elf, ".text", &text))
        return;
    g_autoptr(GArray) gaps = rule_table_gaps(table, text.header.sh_addr, text.header.sh_size);

    for (guint i = 0; i < gaps->len; i++)
        if (g_array_index(gaps, struct symbol, i).size > longest.size)
            longest = g_array_index(gaps, struct symbol, i);
    rule_table_add(table, longest.address, (struct unwind_rule){.kind = RULE_GENERATED});
    rule_table_add(table, longest.address + longest.size,
                   (struct unwind_rule){.kind = RULE_UNSURE});
    layout->builtins_start = longest.address - text.header.sh_addr + text.header.sh_offset;
    layout->builtins_bytes = longest.size;
}

void javascript_read(const struct code *code, uint64_t function, struct runtime *runtime)
{
    const uint64_t version = code_find_text(code, VERSION_PREFIX, true);

    (void)function;
    if (!version)
        return;
    runtime_parse_version(runtime, code_data(code, version + strlen(VERSION_PREFIX)));
    runtime->on_stack = true;
    runtime->supported = runtime->major >= OLDEST && runtime->major <= NEWEST &&
                         constants_fill(&runtime->javascript, code);
    builtins_mark(code, &runtime->javascript);
    roles_mark(code);
}
