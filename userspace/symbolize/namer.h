/* Turns the stacks of one snapshot into named frames in a dictionary. Each is looked up once. */
#pragma once

#include "index/indexer.h"
#include "summary/dictionary.h"
#include "summary/snapshot.h"

typedef struct namer namer_t;

struct namer *namer_new(const struct snapshot *snapshot, struct indexer *indexer,
                        struct dictionary *dictionary);
void namer_free(struct namer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(namer_t, namer_free)

/* The dictionary's stack for a row; 0 if it has none. */
uint32_t namer_stack(struct namer *namer, const struct row *row);

/* The dictionary's string for the path of a cgroup or file. */
uint32_t namer_path(struct namer *namer, uint64_t id);
