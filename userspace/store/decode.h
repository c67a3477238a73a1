/* Reads format 2: only those sections of a segment that are wanted. */
#pragma once

#include "store/segment.h"

struct segment_cursor {
    uint64_t offset; /* of the next segment */
    bool ended;      /* there is none */
    bool understood; /* nothing that was read is unknown to this version */
    bool whole;      /* and no profile was left out for that reason */
};

/*
 * Trusts nothing in the file: what it returns is safe to index without further checks. If rollups
 * were taken, they are its windows.
 */
struct summary *decode_segment(const struct segment_source *source, struct segment_cursor *cursor,
                               uint32_t checksum, const struct wanted *wanted, GError **error);
