/*
 * crowd COUNT: starts that many threads, each of which takes the name "sleeper" for one wait on a
 * futex. Once all are off the CPU it wakes them; with WAIT set, it first awaits a line.
 */
#include "work.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define STACK_BYTES (128 << 10)

struct sleeper {
    pthread_t thread;
    pid_t id; /* set just before it waits */
};

static int released;

static NOINLINE void *sleep_once(void *own)
{
    const pid_t id = gettid();

    prctl(PR_SET_NAME, "sleeper");
    __atomic_store_n(&((struct sleeper *)own)->id, id, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &released, FUTEX_WAIT_PRIVATE, 0, NULL);
    prctl(PR_SET_NAME, "woken");
    return NULL;
}

/* The kernel shows a thread's system call only while that thread is off the CPU. */
static int is_asleep(const struct sleeper *sleeper)
{
    char path[64], text[32] = {0};

    snprintf(path, sizeof(path), "/proc/self/task/%d/syscall",
             __atomic_load_n(&sleeper->id, __ATOMIC_SEQ_CST));
    const int file = open(path, O_RDONLY);

    if (file < 0)
        return 0;
    const ssize_t bytes = read(file, text, sizeof(text) - 1);

    close(file);
    return bytes > 0 && strtol(text, NULL, 10) == SYS_futex;
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 1, 100);
    struct sleeper *sleepers = calloc(count, sizeof(*sleepers));
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (long i = 0; i < count; i++)
        if (pthread_create(&sleepers[i].thread, &small, sleep_once, &sleepers[i]))
            exit(1);
    for (long i = 0; i < count; i++)
        while (!is_asleep(&sleepers[i]))
            usleep(1000);
    await_start();
    released = 1;
    const long woken = syscall(SYS_futex, &released, FUTEX_WAKE_PRIVATE, INT_MAX);

    for (long i = 0; i < count; i++)
        pthread_join(sleepers[i].thread, NULL);
    printf("{\"woken\": %ld}\n", woken);
    free(sleepers);
    return 0;
}
