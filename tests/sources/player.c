/* player SECONDS FUNCTION...: calls each of a library's functions for that long, by a pointer. */
#include "../workloads/work.h"

#include <dlfcn.h>
#include <sys/prctl.h>

/* Leaves return addresses all over the stack that the next call will use. */
static NOINLINE int litter(int depth)
{
    return depth ? litter(depth - 1) + 1 : 0;
}

static NOINLINE void play(void (*function)(long))
{
    litter(40);
    function(1000000);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + number(argc, argv, 1, 0);
        void (*function)(long) = dlsym(RTLD_DEFAULT, argv[i]);

        prctl(PR_SET_NAME, argv[i]);
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
            play(function);
        prctl(PR_SET_NAME, "player");
    }
    return 0;
}
