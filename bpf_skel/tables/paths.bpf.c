#include "tables/paths.h"
#include "select/cgroups.h"
#include "tables/blobs.h"
#include "tables/lookups.h"
#include "task.h"

#define PATH_STEPS 256

/* These two return what ends or continues a bpf_loop. */
static __always_inline long path_append(struct scratch *scratch, const void *name)
{
    char *end = scratch->path_text + at_most(scratch->path.bytes, PATH_BYTES);
    const long bytes = bpf_probe_read_kernel_str(end, NAME_BYTES, name);

    if (bytes <= 0 || scratch->path.bytes + bytes > PATH_BYTES)
        return 1;
    scratch->path.bytes += bytes;
    return 0;
}

static __always_inline long path_complete(struct scratch *scratch)
{
    scratch->path.flags &= ~PATH_CUT;
    return 1;
}

static __always_inline bool path_store(struct scratch *scratch, __u64 id)
{
    const __u32 words = (sizeof(struct path_head) + scratch->path.bytes + 7) / 8;

    if (blob_store(scratch, BLOBS_PATHS, id, STACK_WORDS, words))
        return true;
    scratch->degraded |= 1 << DEGRADED_NO_PATH;
    return false;
}

static __always_inline bool path_is_noted(const struct scratch *scratch, __u64 id)
{
    return blob_find(scratch->side, BLOBS_PATHS, id) >= 0;
}

static long path_step_dentry(__u32 step, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct dentry *dentry = AT(dentry, scratch->dentry);
    struct mount *mount = AT(mount, scratch->mount);

    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        scratch->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
        scratch->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
        return scratch->mount == (__u64)mount ? path_complete(scratch) : 0;
    }
    if (path_append(scratch, BPF_CORE_READ(dentry, d_name.name)))
        return 1;
    scratch->dentry = (__u64)BPF_CORE_READ(dentry, d_parent);
    /* A file that never had a place, such as a memfd, is its own parent. */
    return scratch->dentry == (__u64)dentry ? path_complete(scratch) : 0;
}

/*
 * On overlayfs the mapped file is the one in the layer, and the path that the process used is
 * kept beside it. The flag that says so differs between kernels, so see if a path is there.
 */
static __always_inline struct path *file_user_path(struct file *file)
{
    if (bpf_core_field_exists(AT(backing_file, file)->user_path)) {
        struct path *path = __builtin_preserve_access_index(&AT(backing_file, file)->user_path);
        struct super_block *sb = BPF_CORE_READ(path, mnt, mnt_sb);

        if (BPF_CORE_READ(sb, s_magic) == OVERLAYFS_SUPER_MAGIC &&
            BPF_CORE_READ(path, dentry, d_sb) == sb)
            return path;
    }
    return __builtin_preserve_access_index(&file->f_path);
}

__noinline int path_note_file(struct scratch *scratch, const struct mapping *mapping)
{
    if (!scratch || !mapping || path_is_noted(scratch, mapping->id))
        return 0;

    struct path *path = file_user_path(AT(file, mapping->file));
    struct scratch *context = scratch;
    scratch->dentry = (__u64)BPF_CORE_READ(path, dentry);
    scratch->mount = (__u64)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(struct mount, mnt);
    scratch->path = (struct path_head){.file = {mapping->inode, mapping->start, mapping->end},
                                       .pid = scratch->pid,
                                       .kind = PATH_OF_FILE,
                                       .flags = PATH_CUT};
    bpf_loop(PATH_STEPS, path_step_dentry, &context, 0);
    if (path_store(scratch, mapping->id) && lookup_file(mapping->id) < 0)
        scratch->needs_wakeup = true;
    return 0;
}

__noinline int path_note_process(struct scratch *scratch, __u64 id)
{
    if (!scratch || path_is_noted(scratch, id))
        return 0;
    struct task_struct *task = AT(task_struct, scratch->walk.task);
    struct task_struct *process = BPF_CORE_READ(task, group_leader);
    struct pid *pid = BPF_CORE_READ(process, thread_pid);
    struct upid *own = pid_at_level(pid, BPF_CORE_READ(pid, level));

    scratch->path = (struct path_head){.pid = scratch->pid, .kind = PATH_OF_PROCESS};
    scratch->path.process.started = BPF_CORE_READ(process, start_boottime);
    scratch->path.process.own_pid = BPF_CORE_READ(own, nr);
    scratch->path.process.user = BPF_CORE_READ(process, real_cred, uid.val);
    if (path_store(scratch, id) && lookup_process(id) < 0)
        scratch->needs_wakeup = true;
    return 0;
}

static long path_step_cgroup(__u32 step, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct cgroup *cgroup = AT(cgroup, scratch->cgroup);
    const __u32 level = BPF_CORE_READ(cgroup, level) - step;
    struct cgroup *ancestor = cgroup_ancestor(scratch->cgroup, level);

    if ((__u64)ancestor == state.cgroup_root)
        scratch->path.flags &= ~PATH_OUTSIDE;
    if ((__u64)ancestor == state.cgroup_root || !level)
        return path_complete(scratch);
    return path_append(scratch, BPF_CORE_READ(ancestor, kn, name));
}

static __always_inline void path_note_program(struct scratch *scratch, __u64 id)
{
    const struct process_info *info = map_at(processes, scratch->tgid);

    if (!info || LOAD_ACQUIRE(info->names) != id) /* pairs with process_set_names */
        return;
    scratch->path = (struct path_head){.kind = PATH_OF_PROGRAM};
    path_append(scratch, info->parent);
    path_append(scratch, info->program);
    if (LOAD_ACQUIRE(info->names) == id)
        path_store(scratch, id);
}

__noinline int path_note_task(struct scratch *scratch)
{
    struct scratch *context = scratch;

    if (!scratch)
        return 0;
    if (scratch->key.labels.program && !path_is_noted(scratch, scratch->key.labels.program))
        path_note_program(scratch, scratch->key.labels.program);
    if (path_is_noted(scratch, scratch->key.labels.cgroup))
        return 0;
    scratch->path = (struct path_head){.kind = PATH_OF_CGROUP, .flags = PATH_CUT | PATH_OUTSIDE};
    bpf_loop(PATH_STEPS, path_step_cgroup, &context, 0);
    path_store(scratch, scratch->key.labels.cgroup);
    return 0;
}

__noinline int path_note_slab(struct scratch *scratch, __u64 id, __u64 name)
{
    if (!scratch || path_is_noted(scratch, id))
        return 0;
    scratch->path = (struct path_head){.kind = PATH_OF_SLAB};
    path_append(scratch, (void *)name);
    path_store(scratch, id);
    return 0;
}
