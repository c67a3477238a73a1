/*
 * Puts an anonymous copy over its own file's code, as tools for huge pages do. It is a program, or
 * a library for player.c. MOVE is "all", "start", "middle" or "end", and "huge" is the middle in
 * huge pages. With LATE set, that happens only after a first round of work.
 */
#include "../workloads/work.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

#ifndef PAGE
#define PAGE 4096
#endif

void moved_work(long count);

/* A page to itself, with others on both sides. */
static NOINLINE __attribute__((aligned(PAGE))) void moved_spin(long count)
{
    while (count--)
        __asm__ volatile("");
}

static NOINLINE __attribute__((aligned(PAGE))) int code_move(struct dl_phdr_info *file, size_t size,
                                                             void *part)
{
    const uintptr_t hot = (uintptr_t)moved_spin;
    const int is_huge = !strcmp(part, "huge");

    (void)size;
    for (const ElfW(Phdr) *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum;
         each++) {
        const uintptr_t first = file->dlpi_addr + each->p_vaddr;

        if (each->p_type != PT_LOAD || hot - first >= each->p_memsz)
            continue;
        const uintptr_t start = strchr("as", *(char *)part) ? first & -PAGE : hot;
        const uintptr_t end =
            strchr("ae", *(char *)part) ? (first + each->p_memsz + PAGE - 1) & -PAGE : hot + PAGE;
        void *copy = mmap(NULL, end - start, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS | (is_huge ? MAP_HUGETLB : 0), -1, 0);

        memcpy(copy, (void *)start, end - start);
        __builtin___clear_cache(copy, (char *)copy + (end - start));
        if (mremap(copy, end - start, end - start, MREMAP_MAYMOVE | MREMAP_FIXED, start) ==
            MAP_FAILED)
            exit(1);
        return 1;
    }
    return 0;
}

void moved_work(long count)
{
    static int rounds;

    if (rounds++ == (getenv("LATE") ? 20 : 0) && !dl_iterate_phdr(code_move, getenv("MOVE")))
        exit(1);
    if (rounds == 1)
        await_start();
    moved_spin(count);
    __asm__ volatile("");
}
