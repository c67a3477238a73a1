/*
 * Merges each hour's files into one with one dictionary, or into several if the hour is large. The
 * merged file is on disk before any other is removed, so it can be killed at any moment.
 */
#pragma once

#include "base/units.h"
#include "store/listing.h"

/* A merged file is closed at this many rows and dictionary items, which bounds the memory. */
#define COMPACTION_ITEMS 1000000

struct compaction {
    int64_t before;      /* only hours that have ended by then */
    uint64_t most_items; /* usually COMPACTION_ITEMS */
    GPtrArray *damaged;  /* if not NULL, gets a message for each file that was left as unreadable */
};

/* Whether compaction_run would have anything to do. */
bool compaction_is_due(const struct listing *listing, int64_t before);

/* The caller must hold the store's lock. */
bool compaction_run(const struct compaction *compaction, int directory, GError **error);
