/*
 * What user space has found out about files and processes. Each kind of record is in an
 * open-addressed table that user space writes, and starts with its ID, which is 0 in a free slot.
 * A file that holds a language runtime also has a `struct runtime`, in a table of the same kind.
 */
#pragma once

#include <linux/types.h>

#define FILE_RECORDS 16384
#define PROCESS_RECORDS 4096

/* Where a file's unwind table is. It is one word, so that it is read and written at once. */
union unwind_table {
    struct {
        __u32 first; /* among the words of all chunks */
        __u32 rows;
    };
    __u64 bits; /* 0 while it is not loaded */
};

#define UNWIND_TABLE_EMPTY ((union unwind_table){.first = 1, .rows = 0})

/* In a file's record: its process ended before it could be opened, so another one is needed. */
#define PID_WANTED (~0U)

/* A file's ID changes with its content, so its record is never out of date. */
struct file_record {
    __u64 id;
    union unwind_table unwind;
    __u32 pid;  /* 0 or PID_WANTED, which a program replaces with that of a process running it */
    __u32 uses; /* about how many walks have entered it; halved at each cut */

    /* Only user space reads the rest. */
    __u32 uses_tried;   /* what those were when its table was last asked for */
    __u32 unwind_words; /* the table's rows and rules together */
    __s64 used;         /* when a window last had the file, by the monotonic clock */
};
_Static_assert(sizeof(struct file_record) == 40, "file_record has padding");

/*
 * A process's ID is made from its PID, its start time and its count of execs. So after an exec, or
 * once the PID is reused, nothing finds the record any more.
 */
struct process_record {
    __u64 id;
    __u32 lacks_jit_map; /* it was looked for, so addresses of generated code are of no use */
    __u32 padding;
};
_Static_assert(sizeof(struct process_record) == 16, "process_record has padding");
