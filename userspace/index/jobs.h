/*
 * Runs indexing children: a few at a time, within one budget of memory, each under a time limit,
 * and never blocking on one.
 */
#pragma once

#include "index/child.h"

struct job_result {
    uint64_t id;
    GBytes *index; /* NULL if there is none. It is unchecked, but can no longer change. */
    enum outcome outcome;
};

struct jobs;

/* `done` is called from jobs_advance, once for each job. */
struct jobs *jobs_new(struct file_matcher matcher,
                      void (*done)(void *context, const struct job_result *result), void *context,
                      GError **error);
void jobs_free(struct jobs *jobs);

/* One for a file that is ahead of its samples starts only if no other is busy, and is not awaited.
 */
void jobs_add(struct jobs *jobs, const struct index_request *request);

/* Makes such a job an ordinary one, as its file has now been sampled. */
void jobs_hasten(struct jobs *jobs, const struct sampled_file *sampled);

/* Call jobs_advance when this descriptor is readable, and by this monotonic time. */
int jobs_fd(const struct jobs *jobs);
int64_t jobs_deadline(const struct jobs *jobs);
void jobs_advance(struct jobs *jobs);

/* Advances until only slow jobs are left, or the monotonic `deadline` passes. */
void jobs_wait(struct jobs *jobs, int64_t deadline);
