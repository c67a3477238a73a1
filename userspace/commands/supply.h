/* Keeps a capture supplied: each file that it meets gets an index, and from that its unwind table.
 */
#pragma once

#include "capture/capture.h"
#include "symbols/library.h"

struct supply {
    struct capture *capture;
    struct library *library;
    GArray *awaited; /* IDs of the files whose tables are to be loaded once they have an index */
};

/*
 * Asks for what the snapshot's files lack. At a cut that includes the known ones, as their index
 * may have failed or left the cache, or there may have been no room for their table.
 */
void supply_want(struct supply *supply, const struct snapshot *snapshot, bool only_new);

/* The same for the kernel and the vDSO. */
void supply_want_kernel(struct supply *supply);

/* Goes on with the indexing, waiting until a monotonic time at most, and loads what is ready. */
void supply_advance(struct supply *supply, int64_t deadline);
