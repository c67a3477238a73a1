/*
 * Where indexes come from: the cache if it has them, else a child. It remembers which files
 * failed, and tries them again less and less often.
 */
#pragma once

#include "index/cache.h"
#include "index/jobs.h"

struct indexer;

/* Takes over `cache`, which may be NULL: indexes are then kept in memory. */
struct indexer *indexer_new(struct cache *cache, struct file_matcher matcher, uint64_t boot,
                            GError **error);
void indexer_free(struct indexer *indexer);

/* For a capture that another process began: warns if the cache has lost that one's indexes. */
void indexer_expect_cache(struct indexer *indexer);

/* How often something failed since the last call. */
struct indexer_failures {
    uint64_t indexing, caching;
};

struct indexer_failures indexer_take_failures(struct indexer *indexer);

/* For the caller to advance. */
struct jobs *indexer_jobs(const struct indexer *indexer);

/* These queue a job for whatever has no index yet. A JIT map is looked at every time. */
void indexer_want_file(struct indexer *indexer, const struct sampled_file *sampled);
void indexer_want_kernel(struct indexer *indexer);

/* As cache_runtimes; none without a cache. */
GArray *indexer_cached_runtimes(struct indexer *indexer);

uint64_t indexer_vdso_id(const struct indexer *indexer);

/* NULL if there is no index yet. `file` is the ID of a file, a process or the vDSO. */
const struct index *indexer_file(struct indexer *indexer, uint64_t file);
const struct index *indexer_kernel(struct indexer *indexer);

bool indexer_is_indexing(const struct indexer *indexer, uint64_t file);

/* Whether the last job did not find its file; and whether to try at once with another process. */
bool indexer_was_missing(const struct indexer *indexer, uint64_t file);
bool indexer_wants_process(const struct indexer *indexer, uint64_t file);

/* Unmaps every index that has been handed out, so that none stays resident between cuts. */
void indexer_release(struct indexer *indexer);
