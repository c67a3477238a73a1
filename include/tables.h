/*
 * The tables that the kernel fills during a window. Each exists twice, once per side: the
 * programs write to the active side while user space reads the retired one.
 */
#pragma once

#include <linux/types.h>

#define SIDES 2
#define COMM_BYTES 16

#define ROW_TRUNCATED 1  /* the walk did not reach the outermost frame */
#define ROW_IN_EXEC 2    /* the process has its new name, but still its old program */
#define ROW_FOR_REPLY 4  /* a wait on a connection that the process itself has made */
#define ROW_OF_KERNEL 8  /* a thread that never runs user code */
#define ROW_ESTIMATED 16 /* its waits were kept in place of others, and are scaled */

/* All that tells rows apart, but for their stacks. Rows that agree on it share one copy. */
struct labels {
    __u64 cgroup;  /* ID of its path */
    __u64 program; /* ID of the path /PROGRAM/PARENT; or 0 */
    __u32 pid;     /* in aggprof's PID namespace; 0 if it has none, or rows are shared */
    __u32 tid;     /* 0 unless threads are kept apart */
    char process[COMM_BYTES];
    char thread[COMM_BYTES];
    __u16 profile;
    __u16 flags;
    __u16 system_call; /* its number plus one; 0 outside any */
    /* The rest is for waits; see locks.h. */
    __u16 state;
    __u32 lock_flags;
    __u32 instance;
    __u64 lock;
    char owner[COMM_BYTES];
};
_Static_assert(sizeof(struct labels) == 96, "labels has padding");

struct labels_slot {
    __u64 hash; /* 0 while the slot is free */
    struct labels labels;
};

struct sum {
    __u64 count, total;
    /* Of the waits that ended. The least is inverted, so that it too starts at 0 and only rises. */
    __u64 inverse_min, max;
    __u64 open;
};

struct row {
    __u64 hash; /* of its stack, leaf and labels; 0 while the slot is free */
    struct sum sum;
    __u64 leaf;   /* see stack.h */
    __u32 stack;  /* 1 + its slot among the side's blobs; 0 if it has none */
    __u32 labels; /* their slot in the side */
};
_Static_assert(sizeof(struct row) == 64, "a row must be one cache line");

/* A blob is a run of words stored once under an ID. Each kind has a table of its own. */
enum blob_table {
    BLOBS_STACKS,
    BLOBS_PATHS,
    BLOBS_FUNCTIONS, /* see runtimes.h */
    BLOB_TABLES
};

struct blob {
    __u64 id;     /* 0 while the slot is free */
    __u32 start;  /* among the side's words */
    __u32 length; /* written last: 0 until the blob is complete */
};
_Static_assert(sizeof(struct blob) == 16, "blob has padding");

#define PATH_BYTES 1024
#define PATH_CUT 1     /* too long: the components nearest the root are missing */
#define PATH_OUTSIDE 2 /* a cgroup that is not below aggprof's cgroup namespace */

enum path_kind {
    PATH_OF_CGROUP,
    PATH_OF_FILE,
    PATH_OF_PROCESS, /* that runs generated code; it has no components */
    PATH_OF_SLAB,    /* a cache's name, as one component */
    PATH_OF_PROGRAM
};

/* What it takes to open a file that was sampled. */
struct file_origin {
    __u64 inode;      /* its ID with the change time left out */
    __u64 start, end; /* where the process had it mapped */
};

/* What it takes to find a process's JIT map. */
struct process_origin {
    __u64 started; /* in nanoseconds since boot */
    __u32 own_pid; /* as it sees itself */
    __u32 user;
};

/* A path blob starts with this. Its components follow, last first, each ending in a zero. */
struct path_head {
    union {
        struct file_origin file;
        struct process_origin process;
    };
    __u32 pid;
    __u16 bytes;
    __u8 kind, flags;
};
_Static_assert(sizeof(struct path_head) == 32, "path_head has padding");

/* Why an event is in a row with less detail than usual. */
enum degraded {
    DEGRADED_NO_STACK,      /* the row or stack table was full */
    DEGRADED_NO_PROCESS,    /* so were the reserved rows */
    DEGRADED_NO_WALK,       /* a wait borrowed its stack, or has none, to stay within the budget */
    DEGRADED_NO_USER_STACK, /* this kernel allows no walk of user stacks */
    DEGRADED_NO_UNWIND,     /* a file on the stack had no unwind table loaded */
    DEGRADED_NO_LANGUAGE,   /* a language's frames could not all be read */
    DEGRADED_NO_PATH,       /* the table of paths or of functions was full */
    DEGRADED_CAUSES
};

/* Why an event is in no row. */
enum lost {
    LOST_RECURSION, /* the kernel skipped the program, as other BPF code was running on the CPU */
    LOST_MISSED,    /* the timer fired so late that it passed over whole periods */
    LOST_THROTTLED, /* the kernel paused the event for firing too often */
    LOST_NO_END,    /* a wait began, but its end was never seen */
    LOST_NO_ROOM,   /* the table of open waits, of pages or of accounts was full */
    LOST_CAUSES
};

/* What is counted outside rows. There is one per side, CPU and profile. */
struct counters {
    struct sum last; /* the last slot: events for which there was no row */
    __u64 filtered;
    __u64 degraded[DEGRADED_CAUSES];
    __u64 lost[LOST_CAUSES];
    __u64 heaviest; /* the most nanoseconds that one kept wait stood for */
    __u64 spent;    /* nanoseconds that the programs have timed of their own work */
    __u64 padding[4];
};
_Static_assert(sizeof(struct counters) == 192, "CPUs must not share cache lines");
