/* The step from the kernel's tables to a summary that stands on its own. */
#pragma once

#include "index/indexer.h"
#include "summary/snapshot.h"
#include "symbolize/containers.h"

/* A summary of one window. Files that have no index yet give frames without names. */
struct summary *summarize(const struct snapshot *snapshot, struct indexer *indexer,
                          const struct containers *containers);
