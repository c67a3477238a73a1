/* threads COUNT SECONDS_EACH: runs that many threads, one after the other, each with its own name.
 */
#include "work.h"

#include <pthread.h>
#include <sys/prctl.h>

static double seconds;

static NOINLINE void *worker(void *name)
{
    prctl(PR_SET_NAME, name);
    if (seconds > 0)
        burn(seconds);
    return NULL;
}

int main(int argc, char **argv)
{
    seconds = number(argc, argv, 2, 0);
    await_start();
    for (long i = 0; i < (long)number(argc, argv, 1, 1); i++) {
        pthread_t thread;
        char name[32];

        snprintf(name, sizeof(name), "worker-%ld", i);
        if (pthread_create(&thread, NULL, worker, name) || pthread_join(thread, NULL))
            return 1;
    }
    printf("{\"cpu\": %f}\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
