/* Writes format 2. */
#pragma once

#include "store/segment.h"

/* These are zstd's levels. The second also sorts the dictionary, which takes time and saves much.
 */
enum packing {
    PACK_QUICKLY = 3,
    PACK_SMALL = 12
};

/* Appends one segment. The summary must be well within a segment's limits. */
void encode_segment(GByteArray *file, const struct summary *summary, enum packing packing,
                    bool last);
