/* rows COUNT STACKS: calls getppid COUNT times, each under another pair of stack and name. */
#include "work.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#define DEPTH 18

static long descend(long path, int depth);

static NOINLINE long left(long path, int depth)
{
    return descend(path, depth) + 1;
}

static NOINLINE long right(long path, int depth)
{
    return descend(path, depth) + 2;
}

static inline __attribute__((always_inline)) long descend(long path, int depth)
{
    if (depth == DEPTH)
        return raw_call(SYS_getppid, 0, 0, 0, 0);
    return (path >> depth & 1 ? right : left)(path, depth + 1);
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 1, 1000), stacks = (long)number(argc, argv, 2, 100);
    char name[32];

    for (long i = 0; i < count; i++) {
        if (i % stacks == 0) {
            snprintf(name, sizeof(name), "rows%ld", i / stacks);
            prctl(PR_SET_NAME, name);
        }
        descend(i % stacks, 0);
    }
    return 0;
}
