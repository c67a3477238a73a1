/* pingpong SECONDS: two threads pass a byte back and forth. Prints the time per context switch. */
#include "work.h"

#include <pthread.h>

static int there[2], back[2];

static void *echo(void *unused)
{
    char byte;

    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    char byte = 0;
    long rounds = 0;

    if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, echo, NULL))
        return 1;
    await_start();
    const double start = seconds_on(CLOCK_MONOTONIC), end = start + number(argc, argv, 1, 1);
    for (; rounds % 256 || seconds_on(CLOCK_MONOTONIC) < end; rounds++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    printf("{\"switch\": %g, \"rounds\": %ld}\n",
           (seconds_on(CLOCK_MONOTONIC) - start) / (2.0 * (double)rounds), rounds);
    return 0;
}
