/*
 * jit SECONDS: generates code as runtimes do. It prints the addresses of a hot loop that keeps a
 * frame pointer, and of a trampoline like Python's that keeps none, and runs the one through the
 * other. With MAP set, it lists them in /tmp/perf-PID.map.
 */
#include "work.h"

#include <string.h>
#include <sys/mman.h>

#define TRAMPOLINE 64

/* push %rbp; mov %rsp,%rbp; mov $0x40000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const char loop[] = "\x55\x48\x89\xe5\xb9\x00\x00\x04\x00\xff\xc9\x75\xfc\x5d\xc3";
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const char trampoline[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";

static NOINLINE void interpret(char *code)
{
    ((void (*)(char *))(code + TRAMPOLINE))(code);
}

int main(int argc, char **argv)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];

    memcpy(code, loop, sizeof(loop));
    memcpy(code + TRAMPOLINE, trampoline, sizeof(trampoline));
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
