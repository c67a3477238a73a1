/*
 * fight KIND SECONDS [THREADS]: threads that fight over one of the kernel's locks.
 * mmap: mmap_lock. signal: the siglock. pipe: a pipe's mutex. dentry: a directory entry's spinlock.
 * proc: the static tasklist_lock. runqueue: a CPU's run queue. all: mmap, faults and futexes.
 * Prints how many rounds they made.
 */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define BYTES (64 << 10)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*round_of)(void);
static volatile int over;
static int ends[2];
static long rounds;

static NOINLINE void map_and_touch(void)
{
    char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    memory[0] = 1;
    munmap(memory, BYTES);
}

static NOINLINE void change_handler(void)
{
    signal(SIGUSR1, SIG_IGN);
    kill(getpid(), SIGUSR1);
}

static NOINLINE void use_pipe(void)
{
    static __thread char buffer[BYTES];

    (void)!write(ends[1], buffer, sizeof(buffer));
    (void)!read(ends[0], buffer, sizeof(buffer));
}

static NOINLINE void open_and_close(void)
{
    close(open("/etc/passwd", O_RDONLY));
}

static NOINLINE void fork_and_wait(void)
{
    const pid_t child = fork();

    if (!child)
        _exit(0);
    while (!waitpid(child, NULL, WNOHANG))
        continue;
}

/* The first call locks the main thread's run queue, and the second the caller's own. */
static NOINLINE void lock_run_queues(void)
{
    struct timespec slice;

    sched_rr_get_interval(getpid(), &slice);
    sched_rr_get_interval(0, &slice);
}

static NOINLINE void everything(void)
{
    map_and_touch();
    pthread_mutex_lock(&mutex);
    sched_yield();
    pthread_mutex_unlock(&mutex);
}

static void *fighter(void *unused)
{
    long own = 0;

    for (; !over; own++)
        round_of();
    __atomic_fetch_add(&rounds, own, __ATOMIC_RELAXED);
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*round)(void);
    } kinds[] = {{"mmap", map_and_touch}, {"signal", change_handler},
                 {"pipe", use_pipe},      {"dentry", open_and_close},
                 {"proc", fork_and_wait}, {"runqueue", lock_run_queues},
                 {"all", everything}};
    const int count = (int)number(argc, argv, 3, 4);
    pthread_t threads[count];

    for (size_t i = 0; argc > 1 && i < sizeof(kinds) / sizeof(*kinds); i++)
        if (!strcmp(kinds[i].name, argv[1]))
            round_of = kinds[i].round;
    if (!round_of || pipe2(ends, O_NONBLOCK))
        return 1;
    await_start();
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, fighter, NULL);
    usleep((useconds_t)(number(argc, argv, 2, 1) * 1e6));
    over = 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("{\"rounds\": %ld}\n", rounds);
    return 0;
}
