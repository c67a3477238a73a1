/*
 * forged FAULT SECONDS: passes for an interpreter, and spins in its loop above made-up state. Built
 * with PYTHON, PHP or RUBY as the minor version. Its stack is `inner`, called by `outer`, unless a
 * fault breaks the outer frame.
 */
#include "../workloads/work.h"

#include <pthread.h>
#include <string.h>

#define UNMAPPED 0x10000
#define TEXT(number) #number
#define RELEASE(major, minor) #major "." TEXT(minor) ".0"
#define WORD(object, offset) ((uint64_t *)(object))[(offset) / 8]

static uint64_t object_new(void)
{
    return (uint64_t)calloc(1, 512);
}

/* What the faults change. */
struct outer {
    uint64_t *function, *caller, *name, *length, *type;
    uint64_t inner_frame;
};

#if defined(PYTHON)
const unsigned long Py_Version = 3 << 24 | PYTHON << 16;
uint64_t _PyRuntime[16], PyCode_Type[1];
#define LOOP _PyEval_EvalFrameDefault

static uint64_t string_new(const char *text)
{
    const uint64_t string = object_new();

    WORD(string, 16) = strlen(text);
    WORD(string, 32) = 1 << 2 | 1 << 5 | 1 << 6;
    memcpy(&WORD(string, 48), text, strlen(text));
    return string;
}

static uint64_t frame_new(const char *name, uint64_t caller)
{
    const uint64_t frame = object_new(), code = WORD(frame, 32) = object_new();

    WORD(frame, 48) = caller;
    WORD(code, 8) = (uint64_t)PyCode_Type;
    WORD(code, 112) = string_new("forged");
    WORD(code, 128) = string_new(name);
    return frame;
}

static struct outer forge(const char *fault)
{
    const uint64_t outer = frame_new("outer", 0), inner = frame_new("inner", outer);
    const uint64_t code = WORD(outer, 32), thread = object_new();

    WORD(WORD(_PyRuntime, 40) = object_new(), 16) = thread;
    WORD(thread, 152) = strcmp(fault, "threads") ? pthread_self() : 1;
    WORD(thread, 8) = thread;
    WORD(WORD(thread, 56) = object_new(), 8) = inner;
    return (struct outer){&WORD(outer, 32),           &WORD(outer, 48), &WORD(code, 128),
                          &WORD(WORD(code, 128), 16), &WORD(code, 8),   inner};
}
#elif defined(PHP)
const char header[] = "X-Powered-By: PHP/" RELEASE(8, PHP);
uint64_t executor_globals[128];
#define LOOP execute_ex

static uint64_t string_new(const char *text)
{
    const uint64_t string = object_new();

    WORD(string, 0) = 6ULL << 32;
    WORD(string, 16) = strlen(text);
    memcpy(&WORD(string, 24), text, strlen(text));
    return string;
}

static uint64_t frame_new(const char *name, uint64_t caller)
{
    const uint64_t frame = object_new(), function = WORD(frame, 24) = object_new();

    WORD(frame, 48) = caller;
    WORD(function, 0) = 2;
    WORD(function, 8) = string_new(name);
    WORD(function, 152) = string_new("forged");
    return frame;
}

static struct outer forge(const char *fault)
{
    const uint64_t outer = frame_new("outer", 0), function = WORD(outer, 24);
    const uint64_t inner = WORD(executor_globals, 488) = frame_new("inner", outer);

    return (struct outer){&WORD(outer, 24),   &WORD(outer, 48),
                          &WORD(function, 8), &WORD(WORD(function, 8), 16),
                          &WORD(function, 0), inner};
}
#else
const char ruby_version[] = RELEASE(3, RUBY);
static volatile uint64_t symbols[4] = {240};
static __thread volatile uint64_t context;
#define LOOP rb_vm_exec

void rb_iseq_eval(void)
{
    symbols[3]++;
}

uint64_t rb_sym_all_symbols(void)
{
    return symbols[1];
}

static uint64_t string_new(const char *text)
{
    const uint64_t string = object_new();

    WORD(string, 0) = 0x2005;
    WORD(string, 16) = strlen(text);
    WORD(string, 24) = (uint64_t)strdup(text);
    return string;
}

static uint64_t frame_fill(uint64_t frame, const char *name)
{
    const uint64_t iseq = WORD(frame, 16) = object_new(), body = WORD(iseq, 16) = object_new();

    WORD(frame, 0) = 1;
    WORD(WORD(frame, 32) = object_new() + 16, 0) = 0x11110003;
    WORD(iseq, 0) = 0x701a;
    WORD(body, 64) = string_new("forged");
    WORD(body, 80) = string_new(name);
    return iseq;
}

/* Its frames are an array, so they cannot lead in a circle. */
static struct outer forge(const char *fault)
{
    const uint64_t stack = (uint64_t)calloc(1024, 8), outer = stack + 8192 - 64;
    const uint64_t iseq = frame_fill(outer, "outer"), body = WORD(iseq, 16);

    frame_fill(outer - 64, "inner");
    context = object_new();
    WORD(context, 0) = stack;
    WORD(context, 8) = 1024;
    WORD(context, 16) = outer - 64;
    return (struct outer){&WORD(outer, 16),          &WORD(outer, 32), &WORD(body, 80),
                          &WORD(WORD(body, 80), 16), &WORD(iseq, 0),   UNMAPPED};
}
#endif

NOINLINE double LOOP(double seconds)
{
    return burn(seconds);
}

int main(int argc, char **argv)
{
    const struct outer outer = forge(argv[1]);
    const struct {
        const char *name;
        uint64_t *place, value;
    } faults[] = {{"circle", outer.caller, outer.inner_frame},
                  {"function", outer.function, UNMAPPED},
                  {"name", outer.name, UNMAPPED},
                  {"huge", outer.length, 1ULL << 62},
                  {"short", outer.length, 3},
                  {"type", outer.type, 9}};

    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        if (!strcmp(argv[1], faults[i].name))
            *faults[i].place = faults[i].value;
    await_start();
    printf("{\"cpu\": %f}\n", LOOP(number(argc, argv, 2, 1)));
    return 0;
}
