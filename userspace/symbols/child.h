/*
 * The child that builds one index. It opens its file while it still has privileges, as even that
 * may hang, then enters the sandbox, parses, and writes the index to a descriptor.
 */
#pragma once

#include "capture/snapshot.h"

#include <sys/types.h>

enum subject {
    SUBJECT_FILE,
    SUBJECT_VDSO,
    SUBJECT_KERNEL
};

/* Its exit statuses. Any other end means that reading the file failed. */
enum outcome {
    OUTCOME_INDEXED,
    OUTCOME_NOT_FOUND /* the file is gone, or changed while it was read */
};

/* Returns the child's PID, or -1. Only SUBJECT_FILE uses more of the sighting than its ID. */
pid_t child_start(enum subject subject, const struct sighting *sighting,
                  const struct verifier *verifier, int output);
