#include "unwind/mappings.h"
#include "keyed.h"

#define MAPLE_NODE_MASK 0xffULL
#define MAPLE_ARANGE_64 3
#define MAPLE_ARANGE_PIVOTS 9

/* From 6.13 this bit of the change time says only that someone has looked at it. */
#define CTIME_QUERIED (1U << 31)

__noinline __u64 mapping_descend(__u64 entry, __u64 address, struct vma_search *search)
{
    const __u64 node = entry & ~MAPLE_NODE_MASK;
    const bool arange = MAPLE_TYPE(entry) == MAPLE_ARANGE_64;
    const __u64 count = arange ? MAPLE_ARANGE_PIVOTS : MAPLE_PIVOTS;
    __u64 slots = (__u64)&AT(maple_range_64, node)->slot;
    __u64 child = 0;
    __u64 i = 0;

    if (!search)
        return 0;
    __u64 *pivots = search->pivots;

    if (arange)
        slots = (__u64)&AT(maple_arange_64, node)->slot;
    /* Both kinds of node start with their pivots. */
    if (bpf_core_read(pivots, sizeof(search->pivots), &AT(maple_range_64, node)->pivot))
        return 0;
    for (; i < MAPLE_PIVOTS; i++)
        if (i == count || pivots[i] >= address || !pivots[i])
            break;
    if (i < count && pivots[i])
        search->next = pivots[i] + 1;
    if (i)
        search->previous = pivots[at_most(i - 1, MAPLE_PIVOTS - 1)];
    kernel_read(&child, sizeof(child), (void *)(slots + i * sizeof(child)));
    return child;
}

static __always_inline __u64 time_mix(__u64 hash, __u64 seconds, __u32 nanoseconds)
{
    return hash_one_way(hash, seconds << 30 ^ (nanoseconds & ~CTIME_QUERIED));
}

/* Folds in i_mtime or i_ctime, under whichever name this kernel gives it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `time` is a field's name */
#define INODE_TIME_MIX(hash, inode, time)                                                      \
    (bpf_core_field_exists((inode)->time##_sec)                                                \
         ? time_mix(hash, BPF_CORE_READ(inode, time##_sec), BPF_CORE_READ(inode, time##_nsec)) \
     : bpf_core_field_exists(AT(inode___6_6, inode)->__##time)                                 \
         ? time_mix(hash, BPF_CORE_READ(AT(inode___6_6, inode), __##time.tv_sec),              \
                    BPF_CORE_READ(AT(inode___6_6, inode), __##time.tv_nsec))                   \
         : time_mix(hash, BPF_CORE_READ(AT(inode___6_1, inode), time.tv_sec),                  \
                    BPF_CORE_READ(AT(inode___6_1, inode), time.tv_nsec)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The index cache goes by this ID, so it is the same for every capture of one boot. */
static __always_inline void file_identify(struct file *file, struct mapping *out)
{
    struct inode *inode = BPF_CORE_READ(file, f_inode);
    struct super_block *sb = BPF_CORE_READ(inode, i_sb);
    struct block_device *device = BPF_CORE_READ(sb, s_bdev);
    __u64 hash = hash_one_way(settings.boot, BPF_CORE_READ(inode, i_ino));

    hash = hash_one_way(hash,
                        (__u64)BPF_CORE_READ(sb, s_dev) << 32 | BPF_CORE_READ(inode, i_generation));
    /* Images built with fixed times can follow each other on one loop device. */
    if (device)
        hash = hash_one_way(hash, BPF_CORE_READ(device, bd_disk, diskseq));
    hash = hash_one_way(hash, BPF_CORE_READ(inode, i_size));
    out->inode = INODE_TIME_MIX(hash, inode, i_mtime);
    out->id = source_id(INODE_TIME_MIX(out->inode, inode, i_ctime));
    out->type = FRAME_FILE;
}

__noinline __u64 mapping_file(__u64 entry)
{
    struct vm_area_struct *vma = AT(vm_area_struct, entry);
    struct file *file = BPF_CORE_READ(vma, vm_file);

    if (!file)
        return 0;
    struct inode *inode = BPF_CORE_READ(file, f_inode);
    const __u64 system = BPF_CORE_READ(inode, i_sb, s_magic);
    const bool is_shared = BPF_CORE_READ(vma, vm_flags) & VM_MAYSHARE;

    return system == HUGETLBFS_MAGIC ||
                   (is_shared && (system == TMPFS_MAGIC || !BPF_CORE_READ(inode, i_nlink)))
               ? 0
               : (__u64)file;
}

__noinline int mapping_set_file(struct mapping *mapping, __u64 file)
{
    if (!mapping)
        return 0;
    file_identify(AT(file, file), mapping);
    mapping->file = file;
    mapping->hash = keyed_word(mapping->id);
    return 0;
}

/* From 6.4 the kernel counts the times that a process's mappings were locked for writing. */
__noinline __u64 mapping_generation(__u64 task, __u64 mm)
{
    __u32 changes = 0;

    if (bpf_core_field_exists(AT(mm_struct, mm)->mm_lock_seq.sequence))
        changes = BPF_CORE_READ(AT(mm_struct, mm), mm_lock_seq.sequence);
    else if (bpf_core_field_exists(AT(mm_struct___6_4, mm)->mm_lock_seq))
        changes = BPF_CORE_READ(AT(mm_struct___6_4, mm), mm_lock_seq);
    else
        return 0;
    struct task_struct *process = BPF_CORE_READ(AT(task_struct, task), group_leader);
    const __u64 image =
        keyed_mix(BPF_CORE_READ(process, start_time), BPF_CORE_READ(process, self_exec_id));

    return keyed_mix(keyed_mix(image, mm), changes) | 1;
}

__noinline bool mapping_read(__u64 entry, __u64 mm, __u64 address, enum mapping_kind kind,
                             struct mapping *out)
{
    struct vm_area_struct *vma = AT(vm_area_struct, entry);

    if (!out || !vma)
        return false;
    /* Another thread may be changing the tree, so believe only a VMA that fits the question. */
    const __u64 start = BPF_CORE_READ(vma, vm_start);
    const __u64 end = BPF_CORE_READ(vma, vm_end);
    if (address < start || address >= end || (__u64)BPF_CORE_READ(vma, vm_mm) != mm)
        return false;
    const bool executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;

    if (!executable && kind != MAPPING_MAYBE_JIT)
        return false;
    out->start = start;
    out->end = end;
    out->bias = start;
    out->executable = executable;
    out->file = (__u64)BPF_CORE_READ(vma, vm_file);
    if (kind == MAPPING_OF_FILE) {
        out->type = FRAME_FILE;
        out->bias -= BPF_CORE_READ(vma, vm_pgoff) << settings.page_shift;
    } else if (start == (__u64)BPF_CORE_READ(AT(mm_struct, mm), context.vdso) && start >> 32) {
        out->type = FRAME_VDSO; /* a 32-bit process has a different one, which has no index */
        out->id = vdso_id(settings.boot);
    } else {
        out->type = FRAME_UNKNOWN;
        out->id = 0;
    }
    out->hash = keyed_word(out->id);
    return true;
}
