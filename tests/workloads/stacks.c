/* stacks COUNT SECONDS_EACH HOT_SECONDS: visits that many distinct stacks once, then one hot one.
 */
#include "work.h"

#define DEPTH 15

static void descend(long path, int depth, double seconds);

static NOINLINE void left(long path, int depth, double seconds)
{
    descend(path, depth, seconds);
}

static NOINLINE void right(long path, int depth, double seconds)
{
    descend(path, depth, seconds);
}

static NOINLINE void cold(double seconds)
{
    burn(seconds);
}

static inline __attribute__((always_inline)) void descend(long path, int depth, double seconds)
{
    if (depth == DEPTH)
        cold(seconds);
    else
        (path >> depth & 1 ? right : left)(path, depth + 1, seconds);
}

static NOINLINE double hot(double seconds)
{
    return burn(seconds);
}

int main(int argc, char **argv)
{
    for (long path = 0; path < (long)number(argc, argv, 1, 1000); path++)
        descend(path, 0, number(argc, argv, 2, 0.001));
    const double spent = hot(number(argc, argv, 3, 0));
    printf("{\"hot\": %f, \"cpu\": %f}\n", spent, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
