/* CPython, in a program or in libpython. */
#include "elf/runtimes/runtime.h"

#define FIRST_MINOR 9
#define FIRST_WITH_DEBUG_OFFSETS 13
#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_FREE_THREADED 16
#define LARGEST_OFFSET 248 /* that the programs can reach with one read */

/*
 * From tools/layouts.py. From 3.13 the file has its own offsets in _Py_DebugOffsets, and these are
 * their places in that.
 */
static const struct python_layout layouts[] = {
    {32, 0, 8, 8, 176, 24, 0, 0, 24, 32, 0, 8, 104, 112, 16, 32, 48, 2},               /* 3.9 */
    {32, 0, 8, 8, 176, 24, 0, 0, 24, 32, 0, 8, 104, 112, 16, 32, 48, 2},               /* 3.10 */
    {40, 0, 16, 8, 152, 56, 8, 16, 48, 32, 68, 8, 112, 128, 16, 32, 48, 2},            /* 3.11 */
    {40, 0, 72, 8, 136, 56, 0, 8, 8, 0, 70, 8, 112, 128, 16, 32, 40, 2},               /* 3.12 */
    {40, 64, 72, 168, 192, 184, 0, 0, 232, 240, 264, 360, 280, 296, 552, 544, 560, 2}, /* 3.13 */
    {40, 64, 72, 192, 216, 208, 0, 0, 256, 264, 288, 408, 320, 336, 632, 624, 640, 2}, /* 3.14 */
    {40, 64, 72, 192, 240, 208, 0, 0, 320, 328, 352, 472, 384, 400, 728, 720, 736, 2}, /* 3.15 */
};

/* Before Py_Version, each version is known by a function that it added. Newest first. */
static const struct {
    const char *function;
    uint8_t major, minor;
} versions[] = {
    {"PyCodec_Unregister", 3, 10}, {"PyCMethod_New", 3, 9}, {"PyConfig_Read", 3, 8},
    {"PyContext_New", 3, 7},       {"PyOS_FSPath", 3, 6},   {"PyString_FromString", 2, 7},
};

static void version_read(const struct code *code, struct runtime *runtime)
{
    const uint64_t exported = code_symbol(code, "Py_Version").st_value;
    struct cursor data = code_data(code, exported);
    const uint64_t version = exported ? cursor_unsigned(&data, sizeof(uint32_t)) : 0;

    runtime->major = version >> 24;
    runtime->minor = version >> 16;
    for (size_t i = 0; !runtime->major && i < G_N_ELEMENTS(versions); i++) {
        if (code_symbol(code, versions[i].function).st_value) {
            runtime->major = versions[i].major;
            runtime->minor = versions[i].minor;
        }
    }
}

static uint64_t debug_offset(const struct code *code, uint64_t table, uint16_t place)
{
    struct cursor data = code_data(code, table + place);

    return cursor_unsigned(&data, sizeof(uint64_t));
}

static bool debug_offsets_read(const struct code *code, struct runtime *runtime)
{
    struct cursor table = code_data(code, runtime->globals);
    const uint8_t *cookie = cursor_take(&table, strlen(DEBUG_COOKIE));
    uint16_t *fields = (uint16_t *)&runtime->python;

    if (!cookie || memcmp(cookie, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
        return false;
    for (size_t i = 0; i < offsetof(struct python_layout, kind_bit) / sizeof(*fields); i++) {
        const uint64_t offset = fields[i] ? debug_offset(code, runtime->globals, fields[i]) : 0;

        if (offset > UINT16_MAX)
            return false;
        fields[i] = offset;
    }
    /* There, the count of interning before it takes a whole byte. */
    if (runtime->minor >= 14 && debug_offset(code, runtime->globals, DEBUG_FREE_THREADED))
        runtime->python.kind_bit = 8;
    return MAX(runtime->python.thread_id, runtime->python.code_name) <= LARGEST_OFFSET;
}

void python_read(const struct code *code, uint64_t function, struct runtime *runtime)
{
    version_read(code, runtime);
    code_mark_loop(code, function);
    const size_t index = (size_t)runtime->minor - FIRST_MINOR;

    runtime->globals = code_symbol(code, "_PyRuntime").st_value;
    runtime->code_type = code_symbol(code, "PyCode_Type").st_value;
    /* A build that traces references has larger objects. */
    if (runtime->major != 3 || index >= G_N_ELEMENTS(layouts) || !runtime->globals ||
        !runtime->code_type || code_symbol(code, "PyModule_Create2TraceRefs").st_value)
        return;
    runtime->python = layouts[index];
    runtime->supported =
        runtime->minor < FIRST_WITH_DEBUG_OFFSETS || debug_offsets_read(code, runtime);
    const struct used_text collector = {
        runtime->minor < 13 ? "in garbage collection" : "Exception ignored in garbage collection",
        ROLE_COLLECTOR};

    code_mark_users(code, &collector, 1);
    code_mark_named(code, "_PyOptimizer_Optimize*", ROLE_COMPILER);
}
