/*
 * sleeps sleep|futex COUNT LONG_SECONDS: COUNT waits of 200 us in each of `short_a` and `short_b`
 * (there three times as long), and near the end one long one in `long_one`. All three have frames
 * of one size, and wait at one instruction. Prints each one's time by two clocks.
 */
#include "work.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

static int use_futex;

/* Time by the wall clock, and that less the thread's CPU time. */
struct spent {
    double wall, off;
};

static NOINLINE void pause_for(double seconds, struct spent *spent)
{
    static int word;
    const struct timespec length = {(time_t)seconds,
                                    (long)((seconds - (double)(time_t)seconds) * 1e9)};
    const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID), before = seconds_on(CLOCK_MONOTONIC);

    if (use_futex)
        raw_call(SYS_futex, (long)&word, FUTEX_WAIT_PRIVATE, 0, (long)&length);
    else
        raw_call(SYS_nanosleep, (long)&length, 0, 0, 0);
    const double wall = seconds_on(CLOCK_MONOTONIC) - before;
    spent->wall += wall;
    spent->off += wall - (seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu);
}

static NOINLINE void short_a(double seconds, struct spent *spent)
{
    pause_for(seconds, spent);
}

static NOINLINE void short_b(double seconds, struct spent *spent)
{
    pause_for(3 * seconds, spent);
}

static NOINLINE void long_one(double seconds, struct spent *spent)
{
    pause_for(seconds + 1e-9, spent);
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 2, 1000);
    struct spent a = {0}, b = {0}, once = {0};

    use_futex = argc > 1 && !strcmp(argv[1], "futex");
    const double start = seconds_on(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++) {
        short_a(200e-6, &a);
        short_b(200e-6, &b);
        if (i == count * 9 / 10)
            long_one(number(argc, argv, 3, 2), &once);
    }
    burn(0.5);
    printf("{\"short_a\": [%f, %f], \"short_b\": [%f, %f], \"long_one\": [%f, %f], \"wall\": %f}\n",
           a.off, a.wall, b.off, b.wall, once.off, once.wall, seconds_on(CLOCK_MONOTONIC) - start);
    return 0;
}
