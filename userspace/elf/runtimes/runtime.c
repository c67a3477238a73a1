#include "elf/runtimes/runtime.h"

/* Each is recognized by a function that only it has, and that every build exports. */
static const struct {
    enum language language;
    const char *function;
    void (*read)(const struct code *code, uint64_t function, struct runtime *runtime);
} readers[] = {
    {LANGUAGE_PYTHON, "_PyEval_EvalFrameDefault", python_read},
    {LANGUAGE_PYTHON, "PyEval_EvalFrameEx", python_read},
    {LANGUAGE_PHP, "execute_ex", php_read},
    {LANGUAGE_RUBY, "rb_iseq_eval", ruby_read},
    {LANGUAGE_JAVA, "JVM_StartThread", java_read},
    {LANGUAGE_JAVASCRIPT, "_ZN4node5StartEiPPc", javascript_read},
};

void runtime_parse_version(struct runtime *runtime, struct cursor text)
{
    g_autofree char *copy = g_strndup((const char *)text.at, MIN(text.end - text.at, 8));
    char *end;

    runtime->major = g_ascii_strtoull(copy, &end, 10);
    runtime->minor = *end == '.' ? g_ascii_strtoull(end + 1, NULL, 10) : 0;
}

struct runtime runtime_read(struct builder *builder, Elf *elf, struct image image,
                            const struct arch *arch)
{
    struct code code = {builder, elf, image, arch, {0}};

    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        const uint64_t function = code_symbol(&code, readers[i].function).st_value;
        struct runtime runtime = {.language = readers[i].language};

        if (!function || !code_choose_segment(&code, function))
            continue;
        readers[i].read(&code, function, &runtime);
        if (!runtime.major)
            continue;
        const GElf_Phdr *segment = &code.segment;

        runtime.code_start = segment->p_offset;
        runtime.code_bytes = segment->p_filesz;
        runtime.globals += segment->p_offset - segment->p_vaddr;
        runtime.code_type += segment->p_offset - segment->p_vaddr;
        runtime.jit_rule.marks |= MARK_RUNTIME;
        rule_table_mark(builder_rules(builder), segment->p_vaddr, segment->p_filesz, MARK_RUNTIME);
        return runtime;
    }
    return (struct runtime){0};
}
