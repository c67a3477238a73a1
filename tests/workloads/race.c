/*
 * race STACKS CALLS: two threads, each on a CPU of its own, go through that many stacks together.
 * They meet under each, and then both call getppid CALLS times.
 */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

#define DEPTH 12

static long stacks, calls, arrivals;

static void descend(long path, int depth);

static NOINLINE void left(long path, int depth)
{
    descend(path, depth);
}

static NOINLINE void right(long path, int depth)
{
    descend(path, depth);
}

static NOINLINE void meet_and_call(long path)
{
    __atomic_fetch_add(&arrivals, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < 2 * (path + 1))
        continue;
    for (long i = 0; i < calls; i++)
        syscall(SYS_getppid);
}

static inline __attribute__((always_inline)) void descend(long path, int depth)
{
    if (depth == DEPTH)
        meet_and_call(path);
    else
        (path >> depth & 1 ? right : left)(path, depth + 1);
}

static void *racer(void *unused)
{
    for (long path = 0; path < stacks; path++)
        descend(path, 0);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    cpu_set_t allowed, own;
    pthread_attr_t pinned;
    int started = 0;

    stacks = (long)number(argc, argv, 1, 1000);
    calls = (long)number(argc, argv, 2, 1);
    if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
        return 1;
    pthread_attr_init(&pinned);
    for (int cpu = 0; started < 2; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        CPU_ZERO(&own);
        CPU_SET(cpu, &own);
        pthread_attr_setaffinity_np(&pinned, sizeof(own), &own);
        if (pthread_create(&threads[started++], &pinned, racer, NULL))
            return 1;
    }
    return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}
