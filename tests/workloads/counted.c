/*
 * counted N: for each line of input, takes N page faults in `fault`, makes N getppid calls in
 * `call`, and writes N times to address 0x20000000000 in `poke`.
 */
#include "work.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE 4096
#define FIXED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE)

static NOINLINE void fault(volatile char *pages, long count)
{
    for (long i = 0; i < count; i++)
        pages[i * PAGE] = 1;
}

static NOINLINE void call(long count)
{
    for (long i = 0, result; i < count; i++)
        __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getppid) : "rcx", "r11");
}

static NOINLINE void poke(volatile long *watched, long count)
{
    for (long i = 0; i < count; i++)
        *watched = i;
}

int main(int argc, char **argv)
{
    const long count = (long)number(argc, argv, 1, 1000);
    char *pages = mmap((void *)0x10000000000, count * PAGE, PROT_WRITE, FIXED, -1, 0);
    long *watched = mmap((void *)0x20000000000, PAGE, PROT_WRITE, FIXED | MAP_POPULATE, -1, 0);

    madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
    while (getchar() == '\n') {
        fault(pages, count);
        call(count);
        poke(watched, count);
        madvise(pages, count * PAGE, MADV_DONTNEED);
    }
    return 0;
}
