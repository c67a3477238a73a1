/* A directory of indexes, by file ID. When it is full, those unused for longest are removed. */
#pragma once

#include "base/units.h"
#include "elf/index.h"

#define CACHE_BYTES (256 * MIB)

struct cache;

struct cache *cache_open(const char *path, int64_t most_bytes, GError **error);
void cache_close(struct cache *cache);

/* NULL if there is none, or none that only this user could have written. */
struct index *cache_get(struct cache *cache, uint64_t id);

/* Returns false if it could not be written, as on a full disk. */
bool cache_put(struct cache *cache, uint64_t id, GBytes *index);
