/* The step from the kernel's tables to a summary that stands on its own. */
#pragma once

#include "index/indexer.h"
#include "summary/snapshot.h"
#include "symbolize/containers.h"

struct summarizing {
    const struct snapshot *snapshot;
    struct indexer *indexer;
    const struct containers *containers;
    uint64_t most_items; /* a part ends once it has more */
    guint rows, parts;   /* that are done */
};

/*
 * A summary of the window, or of its next part while there are rows left. Files that have no index
 * yet give frames without names.
 */
struct summary *summarize(struct summarizing *at);
