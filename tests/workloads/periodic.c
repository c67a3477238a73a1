/*
 * periodic PERIOD ROUNDS SECONDS: wakes on each multiple of PERIOD, and spends SECONDS in each of
 * eight functions.
 */
#include "work.h"

#define PART(n)                                     \
    static NOINLINE double part_##n(double seconds) \
    {                                               \
        return burn(seconds) + (n)*1e-12;           \
    }
PART(0)
PART(1)
PART(2)
PART(3)
PART(4)
PART(5)
PART(6)
PART(7)

int main(int argc, char **argv)
{
    double (*const parts[])(double) = {part_0, part_1, part_2, part_3,
                                       part_4, part_5, part_6, part_7};
    const int64_t period = (int64_t)(number(argc, argv, 1, 1) * 1e9);
    double spent[8] = {0};

    await_start();
    for (long round = 0; round < (long)number(argc, argv, 2, 10); round++) {
        const int64_t next = ((int64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9) / period + 1) * period;

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){next / 1000000000, next % 1000000000}, NULL);
        for (int i = 0; i < 8; i++)
            spent[i] += parts[i](number(argc, argv, 3, 0.0025));
    }
    for (int i = 0; i < 8; i++)
        printf("%s\"part_%d\": %f%s", i ? ", " : "{", i, spent[i], i == 7 ? "}\n" : "");
    return 0;
}
