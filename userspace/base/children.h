/* Children that do a job for this process, and do not outlive it. */
#pragma once

#include <sys/types.h>

/*
 * As fork. The child keeps only two descriptors, which may be the same: one that hangs must not
 * keep programs attached, the store locked or a pipe open.
 */
pid_t child_fork(const char *name, int first, int second);
