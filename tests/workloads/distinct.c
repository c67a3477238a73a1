/* distinct SECONDS: spends that much CPU time in stacks of 200 frames, no two of which are alike.
 */
#include "work.h"

#define DEPTH 200

static void descend(int depth);

static NOINLINE void left(int depth)
{
    descend(depth);
}

static NOINLINE void right(int depth)
{
    descend(depth);
}

static inline __attribute__((always_inline)) void descend(int depth)
{
    if (depth == DEPTH)
        burn(50e-6);
    else
        (random() & 1 ? right : left)(depth + 1);
}

int main(int argc, char **argv)
{
    await_start();
    while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < number(argc, argv, 1, 1))
        descend(0);
    printf("{\"cpu\": %f}\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
