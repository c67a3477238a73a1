/*
 * moved_asleep ROUNDS: a thread runs ahead of a rival on its CPU and then sleeps, so that a recent
 * scheduler leaves it in the run queue for a while. Just then, the rival moves it to another CPU.
 * Prints how long it asked to sleep.
 */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#define SLEEP 0.05

static int cpus[2], sleeps, done;
static pid_t sleeper;

static void move(pid_t thread, int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(thread, sizeof(set), &set);
}

static void *rival(void *unused)
{
    prctl(PR_SET_NAME, "rival");
    while (!__atomic_load_n(&done, __ATOMIC_SEQ_CST))
        if (__atomic_exchange_n(&sleeps, 0, __ATOMIC_SEQ_CST))
            move(sleeper, cpus[1]);
    return unused;
}

static NOINLINE void sleep_ahead(void)
{
    __atomic_store_n(&sleeps, 1, __ATOMIC_SEQ_CST);
    usleep(SLEEP * 1e6);
}

int main(int argc, char **argv)
{
    const int rounds = (int)number(argc, argv, 1, 20);
    pthread_t thread;
    cpu_set_t allowed;

    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    sleeper = gettid();
    move(0, cpus[0]);
    if (pthread_create(&thread, NULL, rival, NULL))
        return 1;
    for (int i = 0; i < rounds; i++) {
        move(0, cpus[0]);
        burn(0.003);
        sleep_ahead();
    }
    __atomic_store_n(&done, 1, __ATOMIC_SEQ_CST);
    pthread_join(thread, NULL);
    printf("{\"slept\": %g}\n", rounds * SLEEP);
    return 0;
}
