/*
 * Has each file that a capture meets indexed, and loads its unwind table from that index. A process
 * that generates code has its JIT map read.
 */
#pragma once

#include "capture/capture.h"
#include "index/indexer.h"
#include "summary/snapshot.h"

struct table_loader {
    struct capture *capture;
    struct indexer *indexer;
    GArray *awaited; /* what the programs are to hear of, once its indexing has ended */
    GArray *rereads;
};

/* The caller then sets the capture and the indexer, which the loader takes over. */
void table_loader_init(struct table_loader *loader);
void table_loader_clear(struct table_loader *loader);

/*
 * Asks for what the snapshot's files lack. At a cut that includes the earlier ones, as their index
 * may have failed or left the cache, or there may have been no room for their table.
 */
void table_loader_want(struct table_loader *loader, const struct snapshot *snapshot, bool only_new);

/* The same for the kernel and the vDSO. */
void table_loader_want_kernel(struct table_loader *loader);

/* The same for the runtimes in the cache, as a script may be gone before its own is asked for. */
void table_loader_want_runtimes(struct table_loader *loader);

/* The monotonic time by which table_loader_advance must be called. */
int64_t table_loader_deadline(const struct table_loader *loader);

/* Goes on with the indexing, waiting until a monotonic time at most, and loads what is ready. */
void table_loader_advance(struct table_loader *loader, int64_t deadline);
