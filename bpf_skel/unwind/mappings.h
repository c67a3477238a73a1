/* Finds the file and offset behind a user address, in the task's own VMA tree and with no lock. */
#pragma once

#include "kernel_types.h"

struct mapping {
    __u64 start, end;
    __u64 bias;  /* address - bias = offset in the file */
    __u64 id;    /* changes whenever the file's content does; or FILE_UNKNOWN, FILE_VDSO */
    __u64 inode; /* the same without the change time, which an unlink also moves */
    __u64 next;  /* where the next mapping or gap starts, or 0; set even if there is no mapping */
    __u64 file;  /* the kernel's struct file, or 0 */
};

/* A number that changes whenever the task's mappings do; 0 on a kernel that does not say. */
__u64 mapping_generation(__u64 task, __u64 mm);

/* Returns false unless `address` is in executable memory of `mm`. */
bool mapping_find(__u64 mm, __u64 address, struct mapping *out);
