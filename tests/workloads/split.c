/* split SECONDS: spends that much CPU time, 60/30/10 in three functions. */
#include "work.h"

NOINLINE double sixty(double round)
{
    return burn(0.6 * round);
}

NOINLINE double thirty(double round)
{
    return burn(0.3 * round);
}

static NOINLINE double ten(double round)
{
    return burn(0.1 * round);
}

int main(int argc, char **argv)
{
    double left = number(argc, argv, 1, 1), spent[3] = {0};

    await_start();
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    /* Rounds of varying length cannot fall into step with a timer. */
    while (left > 0) {
        const double wanted = 0.05 + 0.05 * drand48();
        const double round = wanted < left ? wanted : left;

        spent[0] += sixty(round);
        spent[1] += thirty(round);
        spent[2] += ten(round);
        left -= round;
    }
    printf("{\"sixty\": %f, \"thirty\": %f, \"ten\": %f, \"cpu\": %f}\n", spent[0], spent[1],
           spent[2], seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
    return 0;
}
