/*
 * together ROUNDS: a thread on each of two CPUs. In each round both wait until the same moment, as
 * a garbage collector's workers do, and then briefly many times in the same system call.
 */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#define BRIEF_WAITS 100
#define BRIEF_NS 30000
#define LONG_NS 15000000
#define BILLION 1000000000

static int rounds;
static pthread_barrier_t ready;
static int64_t deadline;

static int64_t nanoseconds(void)
{
    return (int64_t)(seconds_on(CLOCK_MONOTONIC) * BILLION);
}

static NOINLINE void sleep_until(int64_t when)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){when / BILLION, when % BILLION}, NULL);
}

static NOINLINE void wait_briefly(int64_t until)
{
    sleep_until(until);
}

/* In the later rounds. */
static NOINLINE void wait_briefly_again(int64_t until)
{
    sleep_until(until + 1);
}

static NOINLINE void wait_long(int64_t until)
{
    sleep_until(until + 2);
}

static void *work(void *cpus)
{
    sched_setaffinity(0, sizeof(cpu_set_t), cpus);
    prctl(PR_SET_TIMERSLACK, 1);
    for (int round = 0; round < rounds; round++) {
        __atomic_store_n(&deadline, nanoseconds() + LONG_NS, __ATOMIC_SEQ_CST);
        pthread_barrier_wait(&ready);
        wait_long(__atomic_load_n(&deadline, __ATOMIC_SEQ_CST));
        for (int i = 0; i < BRIEF_WAITS; i++)
            (round < rounds / 2 ? wait_briefly : wait_briefly_again)(nanoseconds() + BRIEF_NS);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    cpu_set_t allowed, own[2] = {0};
    pthread_t other;

    rounds = (int)number(argc, argv, 1, 50);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &own[found++]);
    if (pthread_barrier_init(&ready, NULL, 2) || pthread_create(&other, NULL, work, &own[1]))
        return 1;
    work(&own[0]);
    return pthread_join(other, NULL);
}
