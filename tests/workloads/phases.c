/*
 * phases CGROUP_PROCS: takes page faults at known addresses, in phases that each differ from the
 * first in one respect. Phase i takes 2^i of them, from BASE + i * STRIDE on, so that a total tells
 * which phases are in it. It prints what it knows beforehand, and waits for a line.
 */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define BASE 0x10000000000L
#define STRIDE (16L << 20)
#define PAGE 4096L
#define HUGE_PAGE (2L << 20)

enum {
    PHYSICAL,
    HUGE,
    PLAIN,
    OTHER_CPU,
    RENAMED,
    THREAD,
    USER,
    GROUP,
    CGROUP,
    KERNEL,
    ELSEWHERE,
    PHASES
};

static char *area(int phase)
{
    return (char *)BASE + phase * STRIDE;
}

static NOINLINE void *touch(void *phase)
{
    for (long i = 0; i < 1L << (long)phase; i++)
        ((volatile char *)area((int)(long)phase))[i * ((long)phase == HUGE ? HUGE_PAGE : PAGE)] = 1;
    return NULL;
}

static NOINLINE __attribute__((section("elsewhere"))) void touch_elsewhere(void)
{
    for (long i = 0; i < 1L << ELSEWHERE; i++)
        ((volatile char *)BASE)[ELSEWHERE * STRIDE + i * PAGE] = 1;
}
extern char __start_elsewhere[], __stop_elsewhere[];

static void pin(int cpu)
{
    cpu_set_t set = {0};

    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof(set), &set);
}

static void in_child(long phase, const char *procs)
{
    if (!fork()) {
        if ((phase == USER && setuid(65534)) || (phase == GROUP && setgid(65534)) ||
            (phase == CGROUP && write(open(procs, O_WRONLY), "0", 1) != 1))
            _exit(1);
        touch((void *)phase);
        _exit(0);
    }
    wait(NULL);
}

/* Gives the first phase a page that exists already, so that its physical address is known. */
static uint64_t physical_page(void)
{
    const int memory = memfd_create("page", 0);
    uint64_t entry = 0;

    if (ftruncate(memory, PAGE))
        exit(1);
    char *pinned =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE | MAP_LOCKED, memory, 0);
    if (mmap(area(PHYSICAL), PAGE, PROT_WRITE, MAP_SHARED | MAP_FIXED, memory, 0) == MAP_FAILED ||
        pread(open("/proc/self/pagemap", O_RDONLY), &entry, 8, (long)pinned / PAGE * 8) != 8)
        exit(1);
    return (entry & ((1ULL << 55) - 1)) * PAGE;
}

int main(int argc, char **argv)
{
    int cpus[2], found = 0;
    unsigned char resident[1];
    cpu_set_t allowed;
    pthread_t thread;

    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    if (argc < 2 || found < 2 ||
        mmap(area(0), PHASES * STRIDE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        return 1;
    madvise(area(0), PHASES * STRIDE, MADV_NOHUGEPAGE);
    madvise(area(HUGE), STRIDE, MADV_HUGEPAGE);
    pin(cpus[0]);
    printf("{\"cpus\": [%d, %d], \"physical\": %lu, \"elsewhere\": [%lu, %lu]}\n", cpus[0], cpus[1],
           physical_page(), (long)__start_elsewhere, (long)__stop_elsewhere);
    fflush(stdout);
    getchar();

    for (long phase = PHYSICAL; phase <= PLAIN; phase++)
        touch((void *)phase);
    pin(cpus[1]);
    touch((void *)OTHER_CPU);
    pin(cpus[0]);
    prctl(PR_SET_NAME, "a longer, new name");
    touch((void *)RENAMED);
    prctl(PR_SET_NAME, "phases");
    pthread_create(&thread, NULL, touch, (void *)THREAD);
    pthread_join(thread, NULL);
    for (long phase = USER; phase <= CGROUP; phase++)
        in_child(phase, argv[1]);
    for (long i = 0; i < 1L << KERNEL; i++)
        prctl(PR_GET_NAME, area(KERNEL) + i * PAGE);
    touch_elsewhere();
    mincore(area(HUGE) + PAGE, PAGE, resident); /* never touched, so there only in a huge page */
    printf("{\"huge\": %d}\n", resident[0] & 1);
    return 0;
}
