/*
 * To have its code in huge pages, a program puts an anonymous copy over all or part of it. That is
 * told from a JIT's memory by the file's other segments, which still lie around it.
 */
#pragma once

#include "unwind/mappings.h"

#include <linux/elf.h>

/* The nearest mapping of a file on one side. */
struct neighbour {
    __u64 file, start, bias; /* the file is 0 if there is none */
    __u64 executable;
};

struct moved_code {
    __u64 lowest; /* where the copy starts, which may be in several mappings */
    struct neighbour below, above;
    union {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
    };
};

/*
 * Takes executable memory that is in no file. If it is such a copy, it becomes that file's. For a
 * copy of all the code that may take the file's headers, which only the current task can read.
 */
int moved_code_identify(__u64 mm, struct mapping *mapping, struct vma_search *search,
                        struct moved_code *moved);
