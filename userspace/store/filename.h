/*
 * The names of the files in a store: START_END_ID.aggprof, in UTC, with "_hour" after the ID of a
 * compacted one. A name bounds the times in its
 * file, so that queries and expiry need not open it. Names sort oldest first.
 */
#pragma once

#include "summary/summary.h"

/* The summary must have a window. The caller frees the name. */
char *filename_of(const struct summary *summary, bool compacted);

bool filename_is_compacted(const char *name);

/* Returns false for a name that a store would not give. */
bool filename_parse(const char *name, struct span *span);
