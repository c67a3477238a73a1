/*
 * Notes a program or a library as it is about to be mapped, so that its table can be there before
 * its first sample. The kernel looks for an address for each library, and for ld.so during exec.
 */
#include "select/scope.h"
#include "tables/lookups.h"
#include "tables/paths.h"
#include "tables/sides.h"
#include "task.h"

#include <linux/mman.h>

/* glibc's loader maps all of a library at first, and is alone in still passing MAP_DENYWRITE. */
static __always_inline struct file *new_file_of_call(struct task_struct *task)
{
    const struct pt_regs *regs = task_user_registers(task);
    const struct mmap_arguments call = arch_mmap_arguments(regs);

    if (arch_system_call(regs) != SYSTEM_CALL_MMAP || (call.flags & MAP_ANONYMOUS) ||
        !((call.flags & MAP_DENYWRITE) || (call.protection & PROT_EXEC)))
        return NULL;
    return task_file(task, call.fd);
}

/* On overlayfs it is the file in the layer that gets mapped. From 6.13 that is one step further. */
static __always_inline struct file *new_file_in_layer(struct file *file)
{
    if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) != OVERLAYFS_SUPER_MAGIC)
        return file;
    struct file *inner = BPF_CORE_READ(file, private_data);

    if (BPF_CORE_READ(inner, f_inode, i_size) != BPF_CORE_READ(file, f_inode, i_size))
        kernel_read(&inner, sizeof(__u64), inner);
    return inner;
}

SEC("tp_btf/vm_unmapped_area")
int aggprof_mmap(__u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct file *file =
        task->mm->end_code ? new_file_of_call(task) : BPF_CORE_READ(task, mm, exe_file);

    if (!file || !state.counting || !scope_includes(task))
        return 0;
    file = new_file_in_layer(file);
    /* One that has no name can be opened only by its mapping, which its first sample gives. */
    struct scratch *scratch = BPF_CORE_READ(file, f_inode, i_nlink) ? scratch_try() : NULL;

    if (!scratch)
        return 0;
    struct mapping *mapping = &scratch->walk.candidate;

    scratch->side = side_active();
    scratch->pid = task_visible_id(task->group_leader);
    mapping->start = mapping->end = 0;
    mapping_set_file(mapping, (__u64)file);
    if (lookup_file(mapping->id) < 0) {
        mapping->id = source_id_ahead(mapping->id);
        path_note_file(scratch, mapping);
    }
    scratch_release(scratch);
    return 0;
}
