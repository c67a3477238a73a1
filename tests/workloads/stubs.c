/* stubs SECONDS: calls the vDSO, and a library function that does next to nothing. */
#include "work.h"

#include <errno.h>

int main(int argc, char **argv)
{
    const double seconds = number(argc, argv, 1, 0.3);

    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds) {
        for (int i = 0; i < 2000; i++)
            seconds_on(CLOCK_MONOTONIC_COARSE);
        for (int i = 0; i < 10000; i++)
            __asm__ volatile("call __errno_location@PLT" : : : "rax", "cc", "memory");
    }
    return 0;
}
