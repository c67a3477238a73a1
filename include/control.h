/* How user space steers the programs: settings fixed at load time, and state that both change. */
#pragma once

#include "hash.h"
#include "locks.h"
#include "usage_tables.h"

#define PID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define CGROUP_PATHS 32
#define PROFILES 16
#define WAIT_HASH_TERMS 16

struct blob_layout {
    __u32 first_slot, slots;
    __u32 first_word, words;
};

/* The size of one side of each table. Side 1 follows side 0 in the same map. */
struct layout {
    __u32 rows;     /* for rows with a stack */
    __u32 labels;   /* for those rows' labels */
    __u32 reserved; /* after each of these two, for rows without a stack */
    __u32 slots, words;
    struct blob_layout blobs[BLOB_TABLES];
    __u32 cpus, profiles;
    __u32 wait_buckets; /* after the CPUs' own; there is only one table of these */
    __u32 page_buckets; /* the same */
    __u32 padding;
};
_Static_assert(sizeof(struct layout) == 88, "layout has padding");

#define PROFILE_TIMER 1      /* its samples are ticks of a timer, and idle ones are dropped */
#define PROFILE_INTERRUPTS 2 /* its samples interrupt whatever runs, even a guest */
#define PROFILE_ADAPTIVE 4   /* the kernel adapts its period to a frequency */
#define PROFILE_NO_GUEST 8
#define PROFILE_NO_HOST 16

struct profile_settings {
    __u32 flags;
    __u32 terms;  /* those that its filter uses, as bits */
    __u64 period; /* for a tracepoint */
};
_Static_assert(sizeof(struct profile_settings) == 16, "profile_settings has padding");

/* What every wait reads comes first, in one cache line. */
struct settings {
    struct hash_key key;            /* random, and never stored */
    __u32 scope_cgroups;            /* which cgroup_paths are in scope, as bits; 0 for any cgroup */
    __u8 scope_tree;                /* only marked processes are in scope */
    __u8 wait_profiles[WAIT_KINDS]; /* the profile of each kind, or PROFILES */
    __u32 timed_slots;    /* for each kind of wait: a power of two, or 0 if every wait is counted */
    __u16 present_cpus;   /* one more than the last one's number */
    __u8 reads_run_delay; /* in place of a hook on each wake-up; see profiles/wakes.h */
    __u8 per_lock;
    __u32 price, price_of_walks; /* of a nanosecond that waits spend; see profiles/budget.h */
    __u8 per_thread;
    __u8 share_young; /* processes under a second old get no PID */
    __u8 user_memory; /* it is safe to read user memory from an interrupt */
    __u8 page_shift;
    __u32 online_cpus;
    __u32 usage_profile, memory_profile; /* as for waits */
    __u64 hint_mask;                     /* one less than the size of the table of hints */
    struct layout layout;
    struct profile_settings profiles[PROFILES];
    __u64 boot;                       /* seeds file IDs, as device numbers last for one boot */
    __u64 cgroup_paths[CGROUP_PATHS]; /* hashes of the paths that cgroups are matched against */
    /* These too are random. */
    __u64 wait_multipliers[WAIT_HASH_TERMS]; /* see profiles/wait_cache.h */
    __u64 instance_secret;                   /* apart, as hashes under it are shown */
};
_Static_assert(sizeof(struct settings) == 808, "settings has padding");

/* The side that is not active goes through these, and a clean one becomes the active one. */
enum side_phase {
    SIDE_CLEAN,
    SIDE_RETIRED,
    SIDE_WRITTEN
};

struct instant {
    __s64 wall, monotonic; /* nanoseconds */
};

/* What the programs have taken from a side so far. */
struct side_use {
    __u32 rows, labels;
    __u32 slots[BLOB_TABLES];
    __u32 words[BLOB_TABLES];
    __u32 filling; /* some table has passed its high-water mark */
};

/* The kernel's own statistics of a profile. Only user space reads and writes these. */
struct event_stats {
    __u64 running, multiplexed; /* nanoseconds with and without a hardware counter, on all CPUs */
    __u64 skipped;              /* runs of a program that is attached once for all CPUs */
    __u64 pages;                /* for `memory`: how many the machine has freed */
};

struct side {
    __u64 sequence; /* of its window, within the capture */
    struct instant start, end;
    __u32 phase;
    __u32 padding[5];
    struct side_use use; /* not in the cache line above, which every wait reads */
    __u32 more_padding;
    __u64 run_time_before, run_time_after; /* of all programs, while the kernel times them */
    __u64 newest_module;                   /* at `start`; see userspace/host/modules.h */
    struct event_stats before[PROFILES], after[PROFILES]; /* as of `start` and `end` */
    __u64 machine_before[MACHINE_FIGURES], machine_after[MACHINE_FIGURES];
};
_Static_assert(sizeof(struct side) == 1280, "side has padding");

/* Everything that a cut needs, so that it does not matter which process makes the cut. */
struct state {
    __u64 capture;       /* random; with the boot ID and a sequence, it identifies a window */
    __u64 pid_namespace; /* aggprof's own, as a kernel address */
    __u64 cgroup_root;   /* of aggprof's cgroup namespace, as a kernel address */
    __u32 pid_level;
    __u32 cgroup_level;
    __u32 mappings_work;  /* the VMA walk passed its self-test */
    __u32 exec_pid;       /* comes into scope when it next calls exec */
    __u32 wakeup_pending; /* a wake-up is under way, or nobody is listening */
    __u32 counting;       /* from the start of the first window on */
    __u32 jits_found;   /* maps and runtimes: with each, what the programs remember of mappings goes
                           stale */
    __u32 counted_side; /* where programs count: it changes as a swap begins */
    __u64 registers_offset;         /* of a task's user registers, in its kernel stack */
    struct event_stats event_times; /* the answer of the program that reads them */
    __s64 evictions[2]; /* the last two times that unused unwind tables were looked for */
    __u32 chunk_limit;
    __u32 active;                   /* the same side, but it changes once the swap is complete */
    __u32 sweep_raced;              /* the last sweep met a wait that was just ending */
    __u32 unnamed_processes;        /* some in scope have no program yet */
    __u64 usage_pass, usage_before; /* when the last two passes over the accounts began */
    __u32 usage_lacks;              /* a bit for each figure that this kernel does not keep */
    __u32 sleepers_kind;            /* these two steer the pass over the threads that are asleep */
    __u64 sleepers_deadline;        /* after it they get no stacks; 0 in the first pass */
    __u32 resume_requests;          /* so far */
    __u32 padding[7];
    struct side sides[SIDES];
};
_Static_assert(sizeof(struct state) == 2752, "state has padding");

/* One function of a BPF program. */
struct bpf_function {
    __u64 start, size;
    __u64 loaded; /* in nanoseconds since boot */
    char name[104];
};
_Static_assert(sizeof(struct bpf_function) == 128, "bpf_function has padding");
