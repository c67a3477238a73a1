/*
 * asks ROUNDS: one thread asks another over a pipe, from four callers that all wait in the same
 * system call at the same depth. Three are answered soon, and the fourth five times, after 20 ms.
 * Prints each one's calls and seconds.
 */
#include "work.h"

#include <pthread.h>

#define RARE_CALLS 5

static int there[2], back[2];

static void *answer(void *unused)
{
    int microseconds;

    while (read(there[0], &microseconds, sizeof(microseconds)) > 0) {
        const double due = seconds_on(CLOCK_MONOTONIC) + microseconds / 1e6;

        while (seconds_on(CLOCK_MONOTONIC) < due)
            continue;
        if (write(back[1], "", 1) != 1)
            break;
    }
    return unused;
}

#define CALLER(name, delay)                                                           \
    static double name##_calls, name##_seconds;                                       \
    static NOINLINE void name(void)                                                   \
    {                                                                                 \
        const double start = seconds_on(CLOCK_MONOTONIC);                             \
        int word = delay;                                                             \
                                                                                      \
        if (write(there[1], &word, sizeof(word)) < 0 || read(back[0], &word, 1) != 1) \
            exit(1);                                                                  \
        name##_calls++;                                                               \
        name##_seconds += seconds_on(CLOCK_MONOTONIC) - start;                        \
    }

CALLER(ask_often, 20)
CALLER(ask_sometimes, 100)
CALLER(ask_seldom, 400)
CALLER(ask_rarely, 20000)

#define SHOW(name, then) printf("\"" #name "\": [%g, %g]" then, name##_calls, name##_seconds)

int main(int argc, char **argv)
{
    const long rounds = (long)number(argc, argv, 1, 10000);
    pthread_t thread;

    if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
        return 1;
    await_start();
    for (long round = 1; round <= rounds; round++) {
        ask_often();
        if (round % 10 == 0)
            ask_sometimes();
        if (round % 200 == 0)
            ask_seldom();
        if (round % (rounds / RARE_CALLS) == 0)
            ask_rarely();
    }
    printf("{");
    SHOW(ask_often, ", ");
    SHOW(ask_sometimes, ", ");
    SHOW(ask_seldom, ", ");
    SHOW(ask_rarely, "}\n");
    return 0;
}
