/* Reads the records that user space keeps of files and processes; see include/records.h. */
#pragma once

#include "globals.h"
#include "records.h"
#include "runtimes.h"

/* These two return the record's index, or -1 if user space has not heard of the ID. */
int lookup_file(__u64 id);
int lookup_process(__u64 id);

/* The bits of the file's union unwind_table; 0 if it is not loaded. */
__u64 lookup_unwind_table(__u64 file);

bool lookup_lacks_jit_map(__u64 process);

/* Returns false, and leaves `out` undefined, unless the file holds a runtime. */
bool lookup_runtime(__u64 file, struct runtime *out);

int lookup_add_uses(__u64 file, __u32 uses);

/*
 * Counts a use of a file that has no table, by a process. Returns whether to wake user space: it
 * wants that PID, or the file is now used twice as much and may deserve another's room.
 */
bool lookup_note_lack(__u64 file, __u32 pid);
