/* What the workloads share. Each measures itself by its own clocks, and prints that as JSON. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

INLINE double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Uses this much CPU time in the calling function itself, and returns what it really used. */
INLINE double burn(double seconds)
{
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double used;

    do {
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
        used = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    } while (used < seconds);
    return used;
}

/* With WAIT set, a workload says that it is ready, and starts when a line arrives. */
INLINE void await_start(void)
{
    if (getenv("WAIT")) {
        puts("ready");
        fflush(stdout);
        if (getchar() == EOF)
            exit(1);
    }
}

INLINE double number(int argc, char **argv, int index, double otherwise)
{
    return index < argc ? strtod(argv[index], NULL) : otherwise;
}

#ifdef __x86_64__
/* A system call from the calling function itself. */
INLINE long raw_call(long call, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return call;
}
#endif
