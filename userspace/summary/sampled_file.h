/* A file that a sample was in, or a process whose generated code it was in, and how to find it. */
#pragma once

#include "tables.h"

#include <stdbool.h>
#include <stdint.h>

struct sampled_file {
    uint64_t id;
    bool is_process; /* the file to find is then its JIT map */
    bool is_ahead;   /* it has only been mapped so far, at addresses that are not known */
    struct file_origin file;
    struct process_origin process;
    uint32_t pid;
    char *path; /* in that process's mount namespace */
};

/* Asks the kernel whether a file that we have mapped is the one that it saw. */
struct file_matcher {
    int fd;
    bool (*matches)(int fd, const void *mapped, const struct sampled_file *sampled);
};
