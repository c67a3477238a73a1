/* deadlock: two threads each take one mutex and wait for the other's. It says "ready" just before.
 */
#include "work.h"

#include <pthread.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

static NOINLINE void take(pthread_mutex_t *own, pthread_mutex_t *other)
{
    pthread_mutex_lock(own);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(other);
}

static NOINLINE void *transfer(void *unused)
{
    take(&first, &second);
    return unused;
}

static NOINLINE void audit(void)
{
    take(&second, &first);
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&thread, NULL, transfer, NULL);
    puts("ready");
    fflush(stdout);
    audit();
    return 0;
}
