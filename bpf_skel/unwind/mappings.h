/* Finds the file and offset behind a user address, in the task's own VMA tree and with no lock. */
#pragma once

#include "globals.h"
#include "stack.h"

/* A pointer to a maple tree node carries the node's type in its low bits. */
#define MAPLE_TYPE(entry) (((entry) >> 3) & 0xf)
#define MAPLE_LEAF_64 1
#define MAPLE_PIVOTS 15
#define MAPLE_HEIGHT 12 /* enough for millions of mappings */

struct mapping {
    __u64 start, end;
    __u64 bias;           /* address - bias = a frame's value */
    __u64 id;             /* of its file, the vDSO or its process; or 0 */
    __u64 hash;           /* of that ID, under the capture's key */
    enum frame_type type; /* of the frames in it */
    bool executable;
    __u64 inode; /* a file's ID without the change time, which an unlink also moves */
    __u64 file;  /* the kernel's struct file, or 0 */
};

struct vma_search {
    __u64 next; /* where the next mapping or gap starts, or 0; set even if there is no mapping */
    __u64 pivots[MAPLE_PIVOTS];
};

/* A number that changes whenever the task's mappings do; 0 on a kernel that does not say. */
__u64 mapping_generation(__u64 task, __u64 mm);

/* The entry in one node whose range holds `address`: a child node, or in a leaf the VMA. */
__u64 mapping_descend(__u64 entry, __u64 address, struct vma_search *search);

bool mapping_read(__u64 entry, __u64 mm, __u64 address, bool may_be_jit, struct mapping *out);

/*
 * Returns false, and leaves `out` alone, unless `address` is in executable memory of `mm`. Memory
 * that is in no file comes back as FRAME_UNKNOWN. With `may_be_jit`, that need not be executable,
 * as some JITs' code is not while they add to it.
 */
static __always_inline bool mapping_find(__u64 mm, __u64 address, bool may_be_jit,
                                         struct vma_search *search, struct mapping *out)
{
    __u64 entry = (__u64)BPF_CORE_READ(AT(mm_struct, mm), mm_mt.ma_root);

    search->next = 0;
#pragma nounroll
    for (int height = 0; height < MAPLE_HEIGHT && entry; height++) {
        const __u64 child = mapping_descend(entry, address, search);

        if (MAPLE_TYPE(entry) == MAPLE_LEAF_64)
            return mapping_read(child, mm, address, may_be_jit, out);
        entry = child;
    }
    return false;
}
