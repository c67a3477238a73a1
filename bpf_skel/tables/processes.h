/*
 * What the programs themselves find out about each process in scope, from its fork until the
 * kernel frees it. Looking one up takes no lock, so any program may; only the hooks of
 * profiles/processes.bpf.c and the iterators add and delete.
 */
#pragma once

#include "globals.h"
#include "programs.h"

/* A process's memory, in pages, as it was last read. */
struct memory_reading {
    __u64 rss, swap;
    __u64 high_water;
    __u64 earlier_high_water; /* of the programs that it ran before this one */
};

struct process_info {
    __u64 signal;  /* a kernel address, which tells it from an earlier owner of its PID */
    __u64 names;   /* the ID of the two below, as a path; 0 while they are not known */
    __u64 exec_id; /* the kernel's count of its execs when it was named */
    char program[PROGRAM_BYTES], parent[PROGRAM_BYTES];
    __u32 has_parent; /* that is known, or there is none */

    /* The rest is for `usage`. */
    __u32 has_last_reading, has_exited;
    __u64 began;     /* its fork or exec; 0 if that was not seen */
    __u64 read_at;   /* the pass that last read it; or 0 */
    __u64 throttled; /* its cgroup's throttled time as of either */
    struct memory_reading memory;
    char comm[COMM_BYTES]; /* as of its exec or last reading; empty in a mere copy of its parent */
};

/* By PID in the first namespace. */
HASH(processes, __u32, struct process_info);

static __always_inline struct process_info *process_info_of(__u32 tgid, __u64 signal)
{
    struct process_info *info = bpf_map_lookup_elem(&processes, &tgid);

    return info && info->signal == signal ? info : NULL;
}
