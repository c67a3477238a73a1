/*
 * The child that builds one index. It opens its file while it still has privileges, as even that
 * may hang, then enters the sandbox, parses, and writes the index to a descriptor.
 */
#pragma once

#include "base/memory.h"
#include "summary/sampled_file.h"

#include <glib.h>
#include <sys/types.h>

enum subject {
    SUBJECT_FILE,
    SUBJECT_JIT,
    SUBJECT_VDSO,
    SUBJECT_KERNEL
};

/* Only the first two subjects use more of `sampled` than its ID. */
struct index_request {
    enum subject subject;
    struct sampled_file sampled;
    uint64_t stamp;  /* to give a file's index; for a JIT map, that of its last index or 0 */
    uint64_t memory; /* all that the child may take, its index included */
    bool can_have_more;
};

/* Its exit statuses. */
enum outcome {
    OUTCOME_INDEXED,
    OUTCOME_MISSING,   /* the file is not to be found */
    OUTCOME_UNCHANGED, /* the index with that stamp is still right */
    OUTCOME_FAILED,    /* also any end by a signal */
    OUTCOME_STUCK,     /* it ran out of time */
    OUTCOME_NEEDS_MEMORY = MEMORY_CHILD_STATUS
};

/* Returns the child's PID, or -1. */
pid_t child_start(const struct index_request *request, const struct file_matcher *matcher,
                  int output);
