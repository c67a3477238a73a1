/*
 * crowd COUNT [terminal]: starts that many threads, each of which takes the name "sleeper" for one
 * wait: on a futex, or for a line from one terminal, whose readers queue on a mutex in the kernel.
 * Once all are off the CPU it wakes them; with WAIT set, it first awaits a line.
 */
#include "work.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define STACK_BYTES (128 << 10)

struct sleeper {
    pthread_t thread;
    pid_t id; /* set just before it waits */
};

static int released, terminal = -1;

static NOINLINE void *sleep_once(void *own)
{
    const pid_t id = gettid();
    char line;

    prctl(PR_SET_NAME, "sleeper");
    __atomic_store_n(&((struct sleeper *)own)->id, id, __ATOMIC_SEQ_CST);
    if (terminal < 0)
        syscall(SYS_futex, &released, FUTEX_WAIT_PRIVATE, 0, NULL);
    else if (read(terminal, &line, 1) != 1)
        exit(1);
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
    return bytes > 0 && isdigit(*text) &&
           strtol(text, NULL, 10) == (terminal < 0 ? SYS_futex : SYS_read);
}

static long wake_all(int keyboard, long count)
{
    long woken = 0;

    released = 1;
    if (terminal < 0)
        return syscall(SYS_futex, &released, FUTEX_WAKE_PRIVATE, INT_MAX);
    while (woken < count && write(keyboard, "\n", 1) == 1)
        woken++;
    return woken;
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 1, 100);
    struct sleeper *sleepers = calloc(count, sizeof(*sleepers));
    pthread_attr_t small;
    int keyboard = -1;

    if (argc > 2 && openpty(&keyboard, &terminal, NULL, &(struct termios){.c_cc[VMIN] = 1}, NULL))
        exit(1);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (long i = 0; i < count; i++)
        if (pthread_create(&sleepers[i].thread, &small, sleep_once, &sleepers[i]))
            exit(1);
    for (long i = 0; i < count; i++)
        while (!is_asleep(&sleepers[i]))
            usleep(1000);
    await_start();
    const long woken = wake_all(keyboard, count);

    for (long i = 0; i < count; i++)
        pthread_join(sleepers[i].thread, NULL);
    printf("{\"woken\": %ld}\n", woken);
    free(sleepers);
    return 0;
}
