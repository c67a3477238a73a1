/*
 * sleeps sleep|futex COUNT LONG_SECONDS: COUNT waits of 200 us in each of `short_a` and `short_b`
 * (there three times as long), and near the end one long one in `long_one`. All three have frames
 * of one size, and wait at one instruction. Prints the time that each spent off the CPU.
 */
#include "work.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

static int use_futex;

static NOINLINE double pause_for(double seconds)
{
    static int word;
    const struct timespec length = {(time_t)seconds,
                                    (long)((seconds - (double)(time_t)seconds) * 1e9)};
    const double before = seconds_on(CLOCK_MONOTONIC) - seconds_on(CLOCK_THREAD_CPUTIME_ID);

    if (use_futex)
        raw_call(SYS_futex, (long)&word, FUTEX_WAIT_PRIVATE, 0, (long)&length);
    else
        raw_call(SYS_nanosleep, (long)&length, 0, 0, 0);
    return seconds_on(CLOCK_MONOTONIC) - seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
}

static NOINLINE double short_a(double seconds)
{
    return pause_for(seconds);
}

static NOINLINE double short_b(double seconds)
{
    return pause_for(3 * seconds);
}

static NOINLINE double long_one(double seconds)
{
    return pause_for(seconds + 1e-9);
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 2, 1000);
    double a = 0, b = 0, once = 0;

    use_futex = argc > 1 && !strcmp(argv[1], "futex");
    const double start = seconds_on(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++) {
        a += short_a(200e-6);
        b += short_b(200e-6);
        if (i == count * 9 / 10)
            once = long_one(number(argc, argv, 3, 2));
    }
    burn(0.5);
    printf("{\"short_a\": %f, \"short_b\": %f, \"long_one\": %f, \"wall\": %f}\n", a, b, once,
           seconds_on(CLOCK_MONOTONIC) - start);
    return 0;
}
