/*
 * jit SECONDS: generates code as runtimes do. It prints the addresses of a hot loop that keeps a
 * frame pointer, and of a trampoline like Python's that keeps none, and runs the one through the
 * other. With MAP set, it lists them in /tmp/perf-PID.map. MEMORY says where the code is to be, and
 * with BARE set the loop has no frame.
 */
#include "work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define TRAMPOLINE 64
#define BYTES (2 << 20)
#define ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

/* push %rbp; mov %rsp,%rbp; mov $0x40000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const char loop[] = "\x55\x48\x89\xe5\xb9\x00\x00\x04\x00\xff\xc9\x75\xfc\x5d\xc3";
static const char bare_loop[sizeof(loop)] = "\xb9\x00\x00\x04\x00\xff\xc9\x75\xfc\xc3";
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const char trampoline[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";

static NOINLINE void interpret(char *code)
{
    ((void (*)(char *))(code + TRAMPOLINE))(code);
}

/* The same memory twice: to be written, and to be run. */
struct views {
    char *written, *run;
};

static struct views map_twice(int file, int sharing)
{
    if (ftruncate(file, 2L * BYTES))
        exit(1);
    return (struct views){mmap(NULL, BYTES, PROT_WRITE, MAP_SHARED, file, BYTES),
                          mmap(NULL, BYTES, PROT_READ | PROT_EXEC, sharing, file, BYTES)};
}

static struct views memory_make(const char *kind)
{
    char *once;

    if (!strcmp(kind, "memfd"))
        return map_twice(memfd_create("code", 0), MAP_SHARED);
    if (*kind == '/')
        return map_twice(open(kind, O_RDWR | O_CREAT, 0600), MAP_PRIVATE);
    if (!strcmp(kind, "zero")) {
        once = mmap(NULL, BYTES, ALL, MAP_SHARED, open("/dev/zero", O_RDWR), 0);
    } else if (!strcmp(kind, "sysv")) {
        const int id = shmget(IPC_PRIVATE, BYTES, 0700);

        once = shmat(id, NULL, SHM_EXEC);
        shmctl(id, IPC_RMID, NULL);
    } else {
        once = mmap(NULL, BYTES, ALL,
                    MAP_PRIVATE | MAP_ANONYMOUS | (strcmp(kind, "huge") ? 0 : MAP_HUGETLB), -1, 0);
    }
    return (struct views){once, once};
}

int main(int argc, char **argv)
{
    const char *kind = getenv("MEMORY");
    const struct views views = memory_make(kind ? kind : "");
    char *code = views.run;
    char path[64];

    memcpy(views.written, getenv("BARE") ? bare_loop : loop, sizeof(loop));
    memcpy(views.written + TRAMPOLINE, trampoline, sizeof(trampoline));
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = getenv("MAP") ? fopen(path, "w") : NULL;

    if (map) {
        fprintf(map, "%p 10 generated loop\n%p b trampoline\n", code, code + TRAMPOLINE);
        fclose(map);
    }
    await_start();
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < number(argc, argv, 1, 0.3))
        interpret(code);
    printf("{\"code\": %lu}\n", (unsigned long)code);
    return 0;
}
