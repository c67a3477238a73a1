/*
 * grow HOW KEPT SCRATCH [FILE]: in each of 20 rounds, `keep` takes a twentieth of KEPT MiB for
 * good, and `borrow` touches SCRATCH MiB and frees them. HOW is touch, populate, huge, shared or
 * read; or endless, which touches until it is killed. With FILE it also writes and reads 40 MiB of
 * that. With WAIT set, it awaits a second line before it exits.
 */
#include "work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define MIB (1L << 20)
#define ROUNDS 20
#define HUGE_PAGE (2 * MIB)

static const char *how;

INLINE char *take(long bytes)
{
    const int sharing = strcmp(how, "shared") ? MAP_PRIVATE : MAP_SHARED;
    const int populate = strcmp(how, "populate") ? 0 : MAP_POPULATE;
    const int huge = !strcmp(how, "huge");
    char *memory = mmap(NULL, bytes + huge * HUGE_PAGE, PROT_READ | PROT_WRITE,
                        sharing | populate | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        exit(1);
    memory += huge ? -(uintptr_t)memory % HUGE_PAGE : 0;
    madvise(memory, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    if (!strcmp(how, "read")) {
        const int zeros = open("/dev/zero", O_RDONLY);

        if (read(zeros, memory, bytes) != bytes || close(zeros))
            exit(1);
    } else if (!populate) {
        memset(memory, 1, bytes);
    }
    return memory;
}

static NOINLINE void keep(long bytes)
{
    take(bytes);
}

static NOINLINE void borrow(long bytes)
{
    munmap(take(bytes), bytes);
}

static NOINLINE void use_file(const char *path)
{
    static char block[MIB];
    const int file = open(path, O_RDWR | O_CREAT, 0600);

    for (int i = 0; i < 40; i++)
        if (write(file, block, MIB) != MIB)
            exit(1);
    if (fsync(file) || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED))
        exit(1);
    for (int i = 0; i < 40; i++)
        if (pread(file, block, MIB, i * MIB) != MIB)
            exit(1);
}

int main(int argc, char **argv)
{
    const long kept = (long)number(argc, argv, 2, 0) * MIB;
    const long scratch = (long)number(argc, argv, 3, 0) * MIB;

    how = argc > 1 ? argv[1] : "touch";
    await_start();
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);

    for (int round = 0; round < ROUNDS || !strcmp(how, "endless"); round++) {
        if (kept)
            keep(kept / ROUNDS);
        if (scratch)
            borrow(scratch);
    }
    printf("{\"seconds\": %f}\n", seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
    if (argc > 4)
        use_file(argv[4]);
    await_start();
    return 0;
}
