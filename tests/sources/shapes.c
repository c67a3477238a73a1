/*
 * Frames of many shapes, calling each other at random. Built without frame pointers.
 * shapes trace COUNT: that many times, prints backtrace()'s names and calls getppid.
 * shapes spin SECONDS: only runs, so that a timer lands on every kind of instruction.
 * shapes deep DEPTH: recurses that deep, and spins there.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SHAPE __attribute__((noinline, visibility("default"))) void
#define USE(memory) __asm__ volatile("" : : "r"(memory) : "memory")

typedef void shape(int depth);
static shape *next_shape(void);
static __thread int handler_depth;
static int tracing;

SHAPE shape_leaf(void)
{
    void *addresses[256];
    struct timespec now;
    Dl_info info;

    if (!tracing) {
        clock_gettime(CLOCK_MONOTONIC, &now); /* through the PLT, into the vDSO */
        return;
    }
    const int count = backtrace(addresses, 256);
    for (int i = 0; i < count; i++) {
        dladdr((char *)addresses[i] - 1, &info);
        printf("%s ", strstr(info.dli_fname, "libc.so") ? "libc"
                      : info.dli_sname                  ? info.dli_sname
                                                        : "?");
    }
    putchar('\n');
    USE(getppid());
}

#define GO_ON(depth) ((depth) > 0 ? next_shape()((depth)-1) : shape_leaf())

SHAPE shape_plain(int depth)
{
    GO_ON(depth);
    USE(0);
}

SHAPE shape_tail(int depth)
{
    GO_ON(depth);
}

SHAPE shape_large(int depth)
{
    char buffer[70000];

    USE(buffer);
    GO_ON(depth);
    USE(buffer);
}

SHAPE shape_varying(int depth)
{
    char *buffer = alloca(16 + depth * 24);

    USE(buffer);
    GO_ON(depth);
    USE(buffer);
}

SHAPE shape_aligned(int depth)
{
    _Alignas(128) char fixed[128];
    char varying[depth + 1];

    USE(fixed);
    USE(varying);
    GO_ON(depth);
    USE(fixed);
    USE(varying);
}

SHAPE shape_greedy(int depth)
{
    __asm__ volatile("xor %%ebx, %%ebx; xor %%r12d, %%r12d" : : : "rbx", "r12");
    GO_ON(depth);
    USE(0);
}

__attribute__((noinline)) int shape_compare(const void *a, const void *b)
{
    GO_ON(*(const int *)a);
    USE(0);
    return a == b;
}

SHAPE shape_through_libc(int depth)
{
    int pair[] = {depth, depth};

    qsort(pair, 2, sizeof(*pair), shape_compare);
    USE(pair);
}

SHAPE shape_handler(int number)
{
    GO_ON(handler_depth); /* NOLINT(bugprone-signal-handler): the signal is raised on purpose */
    USE(number);
}

SHAPE shape_signal(int depth)
{
    handler_depth = depth;
    raise(SIGUSR1);
    USE(0);
}

static shape *next_shape(void)
{
    static shape *const shapes[] = {shape_plain,   shape_tail,   shape_large,        shape_varying,
                                    shape_aligned, shape_greedy, shape_through_libc, shape_signal};
    static unsigned seed = 1;

    seed = seed * 1103515245 + 12345;
    return shapes[(seed >> 16) % (tracing || seed >> 26 == 0 ? 8 : 7)];
}

SHAPE shape_deep(int depth)
{
    if (depth > 1)
        shape_deep(depth - 1);
    else
        for (long i = 0; i < 100000000; i++)
            USE(i);
    USE(0);
}

__attribute__((noinline)) void *shape_work(void *argument)
{
    const double amount = *(double *)argument;
    const clock_t end = clock() + (clock_t)(amount * CLOCKS_PER_SEC / 2);

    for (long i = 0; tracing ? i < (long)amount / 2 : i % 512 || clock() < end; i++)
        shape_plain((int)(i % 12));
    return NULL;
}

int main(int argc, char **argv)
{
    double amount = argc > 2 ? strtod(argv[2], NULL) : 0;
    pthread_t thread;

    if (argc > 2 && !strcmp(argv[1], "deep")) {
        shape_deep((int)amount);
        return 0;
    }
    tracing = argc > 2 && !strcmp(argv[1], "trace");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = shape_handler, .sa_flags = SA_NODEFER},
              NULL);
    shape_work(&amount);
    pthread_create(&thread, NULL, shape_work, &amount);
    return pthread_join(thread, NULL);
}
