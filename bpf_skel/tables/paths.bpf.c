#include "tables/paths.h"
#include "select/cgroups.h"
#include "tables/blobs.h"
#include "task.h"
#include "unwind/rule_lookup.h"

#define OVERLAYFS_SUPER_MAGIC 0x794c7630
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
    if (!scratch || !mapping || blob_exists(scratch->side, BLOBS_PATHS, mapping->id))
        return 0;

    struct path *path = file_user_path(AT(file, mapping->file));
    struct scratch *context = scratch;
    scratch->dentry = (__u64)BPF_CORE_READ(path, dentry);
    scratch->mount = (__u64)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(struct mount, mnt);
    scratch->path = (struct path_head){.file = {mapping->inode, mapping->start, mapping->end},
                                       .pid = scratch->pid,
                                       .flags = PATH_CUT};
    bpf_loop(PATH_STEPS, path_step_dentry, &context, 0);
    if (path_store(scratch, mapping->id) && known_table(mapping->id, 0) == FILE_NOT_KNOWN)
        bell_ring();
    return 0;
}

__noinline int path_note_jit(struct scratch *scratch, struct mapping *mapping)
{
    if (!scratch || !mapping || !scratch->pid)
        return 0;
    struct task_struct *task = AT(task_struct, scratch->task);
    struct task_struct *process = BPF_CORE_READ(task, group_leader);
    const __u64 started = BPF_CORE_READ(process, start_boottime);
    const __u64 image = BPF_CORE_READ(process, self_exec_id) << 32 | scratch->pid;
    const __u64 id =
        file_id_from_hash(hash_mix(hash_mix(settings.boot, started), image)) | FILE_JIT;
    const __u64 table = known_table(id, 0);

    if (table != TABLE_EMPTY) {
        mapping->id = id;
        mapping->bias = 0;
    }
    if (blob_exists(scratch->side, BLOBS_PATHS, id))
        return 0;
    struct pid *pid = BPF_CORE_READ(process, thread_pid);
    struct upid *own = pid_at_level(pid, BPF_CORE_READ(pid, level));
    const __u32 own_pid = BPF_CORE_READ(own, nr);
    const __u32 user = BPF_CORE_READ(process, real_cred, uid.val);

    scratch->path = (struct path_head){.jit = {started, own_pid, user}, .pid = scratch->pid};
    if (path_store(scratch, id) && table == FILE_NOT_KNOWN)
        bell_ring();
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

__noinline int path_note_cgroup(struct scratch *scratch)
{
    if (!scratch || !scratch->cgroup ||
        blob_exists(scratch->side, BLOBS_PATHS, scratch->key.cgroup))
        return 0;

    struct scratch *context = scratch;
    scratch->path = (struct path_head){.flags = PATH_CUT | PATH_OUTSIDE};
    bpf_loop(PATH_STEPS, path_step_cgroup, &context, 0);
    path_store(scratch, scratch->key.cgroup);
    return 0;
}

__noinline int path_note_name(struct scratch *scratch, __u64 id, __u64 name)
{
    if (!scratch || blob_exists(scratch->side, BLOBS_PATHS, id))
        return 0;
    scratch->path = (struct path_head){};
    path_append(scratch, (void *)name);
    path_store(scratch, id);
    return 0;
}
