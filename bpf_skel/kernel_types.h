/*
 * The kernel types that the programs read, with only the fields that they read. libbpf finds the
 * real offsets at load time. A ___suffix marks another kernel version's form of the same type.
 * A type with no such field has `opaque`, as clang 19 crashes on an empty one.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PF_VCPU 0x00000001
#define PF_IDLE 0x00000002
#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define SIGNAL_GROUP_EXIT 0x4
#define SIGNAL_KILL 9
#define GFP_HIGHMEM 0x2
#define GFP_MOVABLE 0x8
#define GFP_WRITE 0x1000
#define GFP_NORETRY 0x10000
#define GFP_NOMEMALLOC 0x80000
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define PAGE_SHIFT 12 /* of the smallest pages */

/*
 * Kernel addresses are kept as numbers, which the verifier lets functions pass around. Inside
 * BPF_CORE_READ, `address` must be a plain variable: our own fields would be relocated too.
 */
#define AT(type, address) ((struct type *)(address))

enum memory_counter {
    MM_FILEPAGES,
    MM_ANONPAGES,
    MM_SWAPENTS,
    MM_SHMEMPAGES
};

enum pageflags {
    PG_swapbacked
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
    int nr;
    void *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct kernfs_node {
    const char *name;
    __u64 id;
};

struct cgroup {
    int level;
    struct kernfs_node *kn;
    struct cgroup *ancestors[0];
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct cgroup_namespace {
    struct css_set *root_cset;
};

struct nsproxy {
    struct cgroup_namespace *cgroup_ns;
};

struct maple_tree {
    void *ma_root;
};

struct maple_range_64 {
    unsigned long pivot[15];
    void *slot[16];
};

struct maple_arange_64 {
    unsigned long pivot[9];
    void *slot[10];
};

typedef struct {
    void *vdso;
} mm_context_t;

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    char opaque;
} atomic_long_t;

typedef struct {
    char opaque;
} spinlock_t;

typedef struct {
    char opaque;
} raw_spinlock_t;

struct mutex {
    atomic_long_t owner;
};

struct rw_semaphore {
    atomic_long_t count, owner;
};

/* Under PREEMPT_RT, those two are made of these, and lack their own fields. */
struct rt_mutex_base {
    struct task_struct *owner;
};

struct rwbase_rt {
    atomic_t readers;
};

struct page {
    atomic_t _mapcount;
};

struct percpu_counter {
    __s64 count;
};

struct mm_struct {
    struct rw_semaphore mmap_lock;
    struct maple_tree mm_mt;
    atomic_t mm_users;
    struct file *exe_file;
    unsigned long start_code, end_code, start_stack, mmap_base;
    unsigned long arg_start, arg_end, env_end;
    unsigned long hiwater_rss;
    struct percpu_counter rss_stat[4];
    mm_context_t context;
    struct {
        unsigned int sequence;
    } mm_lock_seq;
};

struct mm_struct___6_1 {
    struct mm_rss_stat {
        char opaque;
    } rss_stat;
};

struct mm_struct___6_4 {
    int mm_lock_seq;
};

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    __u32 val;
} kgid_t;

struct cred {
    kuid_t uid;
    kgid_t gid;
};

struct thread_info {
    __u32 cpu;
};

struct sighand_struct {
    spinlock_t siglock;
};

struct restart_block {
    struct {
        __u32 *uaddr;
    } futex;
};

struct thread_struct {
    unsigned long fsbase; /* x86-64 */
    struct {
        unsigned long tp_value;
    } uw; /* arm64 */
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 sum_exec_runtime, prev_sum_exec_runtime;
    struct cfs_rq *cfs_rq;
    unsigned char sched_delayed; /* from 6.12 */
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct signal_struct {
    atomic_t live;
    int nr_threads, group_exit_code;
    unsigned int flags;
    unsigned long maxrss;
    struct mm_struct *oom_mm;
};

struct task_group {
    struct task_group *parent;
    struct cfs_bandwidth {
        __u64 throttled_time;
    } cfs_bandwidth;
};

struct task_struct {
    struct thread_info thread_info;
    struct thread_struct thread;
    unsigned int __state;
    int on_cpu, exit_state;
    unsigned long nvcsw, nivcsw;
    struct sched_entity se;
    struct task_group *sched_task_group;
    struct sched_info {
        __u64 run_delay, last_queued;
    } sched_info;
    struct task_io_accounting {
        __u64 read_bytes, write_bytes;
    } ioac;
    unsigned long maj_flt;
    __u64 utime;
    struct signal_struct *signal;
    struct restart_block restart_block;
    struct sighand_struct *sighand;
    void *stack;
    unsigned int flags;
    struct mm_struct *mm;
    int pid, tgid;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    __u64 start_time, start_boottime, self_exec_id;
    const struct cred *real_cred;
    char comm[16];
    struct files_struct *files;
    struct nsproxy *nsproxy;
    struct css_set *cgroups;
};

struct rq {
    raw_spinlock_t __lock;
    struct task_struct *idle;
    __u64 clock;
    __u32 cpu;
};

struct zone {
    void *zone_pgdat;
    spinlock_t lock;
};

struct kmem_cache {
    const char *name;
};

struct bpf_iter__kmem_cache {
    char opaque;
};

struct gendisk {
    __u64 diskseq;
};

struct block_device {
    struct gendisk *bd_disk;
};

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
    struct block_device *s_bdev;
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

struct inode {
    struct super_block *i_sb;
    unsigned short i_mode;
    unsigned long i_ino;
    unsigned int i_nlink, i_flags;
    __u64 i_size;
    __u32 i_generation;
    __s64 i_mtime_sec, i_ctime_sec; /* from 6.11 */
    __u32 i_mtime_nsec, i_ctime_nsec;
};

struct inode___6_6 {
    struct timespec64 __i_mtime, __i_ctime;
};

struct inode___6_1 {
    struct timespec64 i_mtime, i_ctime;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
    struct super_block *mnt_sb;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    void *private_data;
};

struct sock {
    struct sock_common {
        unsigned short skc_family;
        unsigned char skc_state;
    } __sk_common;
    __u32 sk_max_ack_backlog;
};

struct unix_sock {
    void *addr;
};

struct socket {
    struct sock *sk;
};

struct backing_file {
    struct path user_path; /* from 6.7 */
};

struct vm_area_struct {
    unsigned long vm_start, vm_end;
    struct mm_struct *vm_mm;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct hrtimer {
    __s64 _softexpires;
};

struct hw_perf_event {
    struct hrtimer hrtimer;
    __u64 interrupts;
};

typedef struct {
    char opaque;
} local64_t;

struct perf_event {
    local64_t count;
    struct hw_perf_event hw;
};

struct perf_sample_data {
    __u64 dyn_size; /* from 6.3 */
    __u64 ip, phys_addr, data_page_size, code_page_size, txn;
    union perf_sample_weight weight;
    union perf_mem_data_src data_src;
};

struct bpf_perf_event_data_kern {
    struct perf_sample_data *data;
    struct perf_event *event;
};

struct bpf_iter__task {
    struct task_struct *task;
};

struct bpf_ksym {
    char name[128];
};

struct bpf_prog_aux {
    __u32 func_cnt;
    struct bpf_prog **func;
    struct bpf_ksym ksym;
    __u64 load_time;
};

struct bpf_prog {
    __u32 jited_len;
    void *bpf_func;
    struct bpf_prog_aux *aux;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__bpf_prog {
    struct bpf_iter_meta *meta;
    struct bpf_prog *prog;
};

#pragma clang attribute pop

/* Whether the kernel fills a sample's data in before it runs the program. Both came in 6.3. */
static __always_inline bool sample_data_is_filled(void)
{
    return bpf_core_field_exists(struct perf_sample_data, dyn_size);
}

/* Whether bpf_get_kmem_cache exists. It came with this iterator, in 6.13. */
static __always_inline bool slab_caches_have_names(void)
{
    return bpf_core_type_exists(struct bpf_iter__kmem_cache);
}
