/*
 * The tables that the kernel fills during a window. Each exists twice, once per side: the
 * programs write to the active side while user space reads the retired one.
 */
#pragma once

#include <linux/types.h>

#define SIDES 2
#define COMM_BYTES 16

#define ROW_TRUNCATED 1 /* the walk did not reach the outermost frame */

struct row_key {
    __u64 stack;  /* ID of the stack without its leaf; 0 if there is none */
    __u64 leaf;   /* the word that was left out of it */
    __u64 cgroup; /* ID of its path */
    __u32 pid;    /* in aggprof's PID namespace; 0 if it has none, or rows are shared */
    __u32 tid;    /* 0 unless threads are kept apart */
    char process[COMM_BYTES];
    char thread[COMM_BYTES];
    __u16 profile;
    __u16 flags;
    /* The rest is for waits; see locks.h. */
    __u32 state;
    __u32 lock_flags;
    __u32 instance;
    __u64 lock;
    char owner[COMM_BYTES];
};
_Static_assert(sizeof(struct row_key) == 104, "row_key has padding");

struct sum {
    __u64 count, total;
    __u64 inverse_min,
        max; /* of the waits that ended; the first is inverted so that it starts at 0 */
    __u64 open;
};

struct row {
    __u64 hash; /* of the key; 0 while the slot is free */
    struct sum sum;
    struct row_key key;
};
_Static_assert(sizeof(struct row) == 152, "row has padding");

/* A blob is a run of words stored once under an ID. Stacks and paths each have a table of them. */
enum blob_table {
    BLOBS_STACKS,
    BLOBS_PATHS,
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

struct file_clues {
    __u64 inode;      /* its ID with the change time left out */
    __u64 start, end; /* where the process had it mapped */
};

struct jit_clues {
    __u64 started; /* the process's, in nanoseconds since boot */
    __u32 own_pid; /* as it sees itself */
    __u32 user;
};

/* A path blob starts with this. Its components follow, last first, each ending in a zero. */
struct path_head {
    union {
        struct file_clues file;
        struct jit_clues jit;
    };
    __u32 pid;
    __u16 bytes;
    __u16 flags;
};
_Static_assert(sizeof(struct path_head) == 32, "path_head has padding");

/* Why an event is in a row with less detail than usual. */
enum degraded {
    DEGRADED_NO_STACK,      /* the row or stack table was full */
    DEGRADED_NO_PROCESS,    /* so were the reserved rows */
    DEGRADED_NO_WALK,       /* a wait borrowed its stack, or has none, to stay within the budget */
    DEGRADED_NO_USER_STACK, /* this kernel allows no walk of user stacks */
    DEGRADED_NO_UNWIND,     /* a file on the stack had no unwind table loaded */
    DEGRADED_NO_PATH,       /* the path table was full */
    DEGRADED_CAUSES
};

/* Why an event is in no row. */
enum lost {
    LOST_RECURSION, /* the kernel skipped the program, as other BPF code was running on the CPU */
    LOST_MISSED,    /* the timer fired so late that it passed over whole periods */
    LOST_THROTTLED, /* the kernel paused the event for firing too often */
    LOST_NO_END,    /* a wait began, but its end was never seen */
    LOST_NO_ROOM,   /* the table of open waits was full */
    LOST_CAUSES
};

/* What is counted outside rows. There is one per side, CPU and profile. */
struct tally {
    struct sum last; /* the last slot: events for which there was no row */
    __u64 filtered;
    __u64 degraded[DEGRADED_CAUSES];
    __u64 lost[LOST_CAUSES];
    __u64 padding[7];
};
_Static_assert(sizeof(struct tally) == 192, "CPUs must not share a tally's cache lines");
