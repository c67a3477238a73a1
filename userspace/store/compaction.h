/*
 * Merges each hour's files into one with one dictionary, or into several if the hour is large, and
 * gives each day a rollup. A merged file is on disk before any other is removed, so it can be
 * killed at any moment.
 */
#pragma once

#include "base/units.h"
#include "store/listing.h"

/* A merged file is closed at this many rows and dictionary items, which bounds the memory. */
#define COMPACTION_ITEMS 1000000

struct compaction {
    int64_t before;        /* only hours and days that have ended by then */
    uint64_t most_items;   /* usually COMPACTION_ITEMS */
    bool (*confine)(void); /* puts the child that parses summaries in a sandbox; or NULL */
    GPtrArray *left;       /* gets "NAME: why" for each file that is damaged or not understood */
};

/* Whether compaction_run would have anything to do. */
bool compaction_is_due(const struct listing *listing, int64_t before);

/* The caller must hold the store's lock. An hour that fails does not hold up the others. */
bool compaction_run(const struct compaction *compaction, int directory, GError **error);
