/* Finds the file and offset behind a user address, in the task's own VMA tree and with no lock. */
#pragma once

#include "globals.h"
#include "stack.h"

#include <linux/magic.h>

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
    __u64 previous; /* the same for the last byte of the one before */
    __u64 pivots[MAPLE_PIVOTS];
};

/* A number that changes whenever the task's mappings do; 0 on a kernel that does not say. */
__u64 mapping_generation(__u64 task, __u64 mm);

/* The entry in one node whose range holds `address`: a child node, or in a leaf the VMA. */
__u64 mapping_descend(__u64 entry, __u64 address, struct vma_search *search);

/* The VMA that the tree has for an address, which may be changing; or 0. */
static __always_inline __u64 mapping_vma_at(__u64 mm, __u64 address, struct vma_search *search)
{
    __u64 entry = (__u64)BPF_CORE_READ(AT(mm_struct, mm), mm_mt.ma_root);

    search->next = search->previous = 0;
#pragma nounroll
    for (int height = 0; height < MAPLE_HEIGHT && entry; height++) {
        const __u64 child = mapping_descend(entry, address, search);

        if (MAPLE_TYPE(entry) == MAPLE_LEAF_64)
            return child;
        entry = child;
    }
    return 0;
}

/*
 * The VMA's file, unless it is only there to be memory. Anonymous memory has one if it is shared or
 * in huge pages. A JIT that maps its code twice shares a file that is in memory or has no name.
 */
__u64 mapping_file(__u64 vma);

/* Makes it a mapping of that file. The bias is left to the caller. */
int mapping_set_file(struct mapping *mapping, __u64 file);

enum mapping_kind {
    MAPPING_OF_FILE,
    MAPPING_OF_MEMORY,
    MAPPING_MAYBE_JIT
};

/* One function for all of mapping_find would take too much stack. */
bool mapping_read(__u64 entry, __u64 mm, __u64 address, enum mapping_kind kind,
                  struct mapping *out);

/*
 * Returns false, and leaves `out` alone, unless `address` is in executable memory of `mm`. Memory
 * that is in no file comes back as FRAME_UNKNOWN. With `may_be_jit`, that need not be executable,
 * as some JITs' code is not while they add to it.
 */
static __always_inline bool mapping_find(__u64 mm, __u64 address, bool may_be_jit,
                                         struct vma_search *search, struct mapping *out)
{
    const __u64 vma = mapping_vma_at(mm, address, search);
    const enum mapping_kind kind = vma && mapping_file(vma) ? MAPPING_OF_FILE
                                   : may_be_jit             ? MAPPING_MAYBE_JIT
                                                            : MAPPING_OF_MEMORY;

    if (!mapping_read(vma, mm, address, kind, out))
        return false;
    if (out->type == FRAME_FILE)
        mapping_set_file(out, out->file);
    return true;
}
