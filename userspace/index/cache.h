/*
 * A directory of indexes, by file ID. When it is full, those unused for longest are removed. If it
 * is moved or removed, it is made anew at its path.
 */
#pragma once

#include "base/units.h"
#include "elf/index.h"

#define DEFAULT_CACHE "/var/cache/aggprof"

struct cache_options {
    const char *directory; /* NULL unless one was named */
    int64_t size;
};

struct cache;

struct cache *cache_open(const char *path, int64_t most_bytes, GError **error);
void cache_close(struct cache *cache);

const char *cache_path(const struct cache *cache);

/* NULL if there is none, or it is damaged, or another user could have written it. */
struct index *cache_get(struct cache *cache, uint64_t id);

/* The IDs of the runtimes that were indexed in this boot, latest used first: uint64_t. */
GArray *cache_runtimes(struct cache *cache, uint64_t boot);

/* Fails on a full disk, or if it is larger than the whole cache. */
bool cache_put(struct cache *cache, uint64_t id, GBytes *index, GError **error);
