/*
 * Keeps a capture supplied: each file that it meets gets an index, and from that its unwind table.
 * A process that generates code has its JIT map read.
 */
#pragma once

#include "capture/capture.h"
#include "index/indexer.h"

struct supply {
    struct capture *capture;
    struct library *library;
    GArray *awaited; /* IDs that the programs are to hear of, once their indexing has ended */
    GArray *rereads;
};

/* The caller then sets the capture and the library, which the supply takes over. */
void supply_init(struct supply *supply);
void supply_clear(struct supply *supply);

/*
 * Asks for what the snapshot's files lack. At a cut that includes the known ones, as their index
 * may have failed or left the cache, or there may have been no room for their table.
 */
void supply_want(struct supply *supply, const struct snapshot *snapshot, bool only_new);

/* The same for the kernel and the vDSO. */
void supply_want_kernel(struct supply *supply);

/* The monotonic time by which supply_advance must be called. */
int64_t supply_deadline(const struct supply *supply);

/* Goes on with the indexing, waiting until a monotonic time at most, and loads what is ready. */
void supply_advance(struct supply *supply, int64_t deadline);
