/* The files that user space knows of, and the unwind tables that it has loaded for them. */
#pragma once

#include "rules.h"
#include "scratch.h"

#define FILE_NOT_KNOWN (~0ULL)
#define RULE_NOT_LOADED (~0U)

/* The file's known_file.table, or FILE_NOT_KNOWN. `witness` is the PID that runs it, or 0. */
__u64 known_table(__u64 file, __u32 witness);

/* The rule for an offset in a file, or RULE_NOT_LOADED. */
__u32 known_rule(struct scratch *scratch, __u64 file, __u64 offset);
