#include "unwind/moved_code.h"

#define RANGES_PASSED 4
#define SEGMENTS_READ 16

/* Passes over gaps, and more of the copy. */
static __always_inline void moved_code_find_neighbour(__u64 mm, __u64 address, bool upwards,
                                                      struct vma_search *search,
                                                      struct moved_code *moved)
{
    struct neighbour *out = upwards ? &moved->above : &moved->below;

    out->file = 0;
#pragma nounroll
    for (int i = 0; i < RANGES_PASSED && address; i++) {
        struct vm_area_struct *vma = AT(vm_area_struct, mapping_vma_at(mm, address, search));

        address = upwards ? search->next : search->previous;
        if (!vma)
            continue;
        out->file = mapping_file((__u64)vma);
        out->start = BPF_CORE_READ(vma, vm_start);
        out->bias = out->start - (BPF_CORE_READ(vma, vm_pgoff) << settings.page_shift);
        out->executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;
        if (out->file || !out->executable)
            return;
        if (!upwards)
            moved->lowest = out->start;
    }
}

/* The bias of the code at an address, by the program headers of the file at `base`; or 0. */
__noinline __u64 moved_code_read_bias(struct moved_code *moved, __u64 base, __u64 address)
{
    if (!moved || !settings.user_memory)
        return 0;
    if (bpf_probe_read_user(&moved->header, sizeof(moved->header), (void *)base) ||
        *(__u32 *)moved->header.e_ident != *(const __u32 *)ELFMAG)
        return 0;
    const Elf64_Phdr *segments = (void *)(base + moved->header.e_phoff), *segment = &moved->segment;

#pragma nounroll
    for (__u32 i = 0; i < SEGMENTS_READ; i++) {
        if (bpf_probe_read_user(&moved->segment, sizeof(*segment), segments + i))
            break;
        if (segment->p_type != PT_LOAD)
            continue;
        if (!segment->p_offset)
            base -= segment->p_vaddr;
        if ((segment->p_flags & PF_X) && address - base < segment->p_vaddr + segment->p_memsz)
            return base + segment->p_vaddr - segment->p_offset;
    }
    return 0;
}

__noinline int moved_code_identify(__u64 mm, struct mapping *mapping, struct vma_search *search,
                                   struct moved_code *moved)
{
    if (!mapping || !search || !moved)
        return 0;
    const struct neighbour *below = &moved->below, *above = &moved->above;

    moved->below.file = 0;
    /* Data always follows code, whereas what follows a JIT's memory is the start of a file. */
    moved_code_find_neighbour(mm, mapping->end, true, search, moved);
    if (!above->file || above->bias == above->start)
        return 0;
    moved->lowest = mapping->start;
    moved_code_find_neighbour(mm, mapping->start - 1, false, search, moved);
    const bool is_within = below->file == above->file && below->bias <= above->bias;
    struct task_struct *current = AT(task_struct, bpf_get_current_task());
    __u64 bias = 0;

    if (is_within && (below->executable || below->bias == above->bias))
        bias = below->bias;
    else if (above->executable && (is_within || moved->lowest == above->bias))
        bias = above->bias;
    else if ((__u64)BPF_CORE_READ(current, mm) == mm)
        bias = moved_code_read_bias(moved, is_within ? below->bias : moved->lowest, mapping->start);
    if (bias) {
        mapping->bias = bias;
        mapping_set_file(mapping, above->file);
    }
    return 0;
}
