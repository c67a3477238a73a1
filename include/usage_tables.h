/* What each process has used in a window. The table has the rows of both sides. */
#pragma once

#include "tables.h"

enum usage_figure {
    /* The kernel keeps these for each thread. */
    USAGE_CPU,
    USAGE_RUNQUEUE,
    USAGE_READ_BYTES,
    USAGE_WRITE_BYTES,
    USAGE_MAJOR_FAULTS,
    THREAD_COUNTERS,

    USAGE_THROTTLED = THREAD_COUNTERS,
    USAGE_OOM_KILLS,
    USAGE_RSS_GROWTH, /* signed */
    USAGE_SUMS,

    USAGE_RSS = USAGE_SUMS, /* the rest are peaks */
    USAGE_SWAP,
    USAGE_THREADS,
    USAGE_FIGURES
};

/* As in struct labels. */
struct usage_key {
    __u64 cgroup, program;
    __u32 pid, side;
    char process[COMM_BYTES];
};
_Static_assert(sizeof(struct usage_key) == 40, "usage_key has padding");

#define USAGE_GOES_ON (~0ULL)

struct usage_row {
    __u64 figures[USAGE_FIGURES];
    /* By the monotonic clock. The first is inverted, so that both start at 0 and only rise. */
    __u64 inverse_began, ended;
};

/* Running totals of the whole machine, in nanoseconds, and what it has now, in bytes. */
enum machine_figure {
    MACHINE_BUSY,
    MACHINE_STEAL,
    MACHINE_IOWAIT,
    MACHINE_CPU_PRESSURE,
    MACHINE_MEMORY_PRESSURE,
    MACHINE_IO_PRESSURE,
    MACHINE_SUMS,

    MACHINE_AVAILABLE = MACHINE_SUMS,
    MACHINE_MEMORY,
    MACHINE_FIGURES
};

#define MACHINE_UNKNOWN (~0ULL)

/* The `memory` profile keeps the pages that it has sampled in buckets of this many. */
#define PAGE_BUCKET 8
/* How many buckets one run of their sweep looks at. */
#define PAGE_SWEEP_STEP 128
