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

/* No step of `burn` takes this long, unless its virtual CPU is paused meanwhile. */
#define LONGEST_STEP 0.002

/*
 * Runs for this long in the calling function itself, and returns the CPU time that it was charged.
 * That is more where a guest's clock goes on through pauses, which must not cut the work short.
 */
INLINE double burn(double seconds)
{
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double now = start, run = 0;

    do {
        const double before = now;

        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
        now = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        run += now - before < LONGEST_STEP ? now - before : LONGEST_STEP;
    } while (run < seconds);
    return now - start;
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
