/*
 * Where indexes come from: the cache if it has them, else a child. It remembers which files
 * failed, and tries them again less and less often.
 */
#pragma once

#include "index/cache.h"
#include "index/jobs.h"

struct library;

/* Takes over `cache`, which may be NULL: indexes are then kept in memory. */
struct library *library_new(struct cache *cache, struct verifier verifier, uint64_t boot,
                            GError **error);
void library_free(struct library *library);

/* For the caller to advance. */
struct jobs *library_jobs(const struct library *library);

/* These queue a job for whatever has no index yet. A JIT map is looked at every time. */
void library_want_file(struct library *library, const struct sighting *sighting);
void library_want_kernel(struct library *library);

/* NULL if there is no index yet. `file` is a file ID from a stack. */
const struct index *library_file(struct library *library, uint64_t file);
const struct index *library_kernel(struct library *library);

bool library_is_indexing(const struct library *library, uint64_t file);

/* Whether the last job did not find its file; and whether to try at once with another process. */
bool library_was_missing(const struct library *library, uint64_t file);
bool library_wants_witness(const struct library *library, uint64_t file);

/* Unmaps every index that has been handed out, so that none stays resident between cuts. */
void library_release(struct library *library);
