/*
 * spend FILE MIB SECONDS THREADS: takes that much memory, writes as much to the file, and has each
 * thread burn that long. With WAIT set, it awaits a line before, and one after.
 * spend FILE -COUNT: runs that many brief processes named "brief", one after the other, each of
 * which writes 16 KiB. It prints their PIDs and their getrusage.
 */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MIB (1L << 20)
#define BRIEF_BYTES (16 << 10)
#define BRIEF_MEMORY MIB
#define MOST_THREADS 16

static pthread_barrier_t all_started;

static void append(const char *path, long memory_bytes, long file_bytes)
{
    static char *memory;
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);

    memory = memset(malloc(memory_bytes), 1, memory_bytes);
    if (write(file, memory, file_bytes) != file_bytes)
        exit(1);
}

static void *spin(void *seconds)
{
    pthread_barrier_wait(&all_started);
    burn(*(double *)seconds);
    return NULL;
}

static void run_brief(char *self, char *path, long count)
{
    struct rusage used;

    printf("{\"pids\": [");
    for (long i = 0; i < count; i++) {
        if (!fork()) {
            execl(self, self, path, NULL);
            _exit(1);
        }
        printf("%s%d", i ? ", " : "", wait(NULL));
    }
    getrusage(RUSAGE_CHILDREN, &used);
    printf("], \"cpu\": %ld, \"rss\": %ld, \"write_bytes\": %ld}\n",
           (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000 +
               (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000,
           used.ru_maxrss * 1024, used.ru_oublock * 512);
}

int main(int argc, char **argv)
{
    const long amount = (long)number(argc, argv, 2, 0);
    const int threads = (int)number(argc, argv, 4, 1);
    double seconds = number(argc, argv, 3, 0);
    pthread_t others[MOST_THREADS];

    if (argc == 2) {
        prctl(PR_SET_NAME, "brief");
        append(argv[1], BRIEF_MEMORY, BRIEF_BYTES);
        return 0;
    }
    await_start();
    if (amount < 0) {
        run_brief(argv[0], argv[1], -amount);
        return 0;
    }
    append(argv[1], amount * MIB, amount * MIB);
    pthread_barrier_init(&all_started, NULL, threads);
    for (int i = 1; i < threads && i < MOST_THREADS; i++)
        pthread_create(&others[i], NULL, spin, &seconds);
    spin(&seconds);
    for (int i = 1; i < threads && i < MOST_THREADS; i++)
        pthread_join(others[i], NULL);
    await_start();
    puts("{}");
    return 0;
}
