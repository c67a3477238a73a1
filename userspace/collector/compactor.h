/* Compacts a store beside a capture. Summaries are parsed only in the sandbox. */
#pragma once

#include "store/store.h"

/* A child at work in the background. All zeros is none. */
struct compactor {
    pid_t child;
    int64_t hour; /* in which it last looked for work */
};

/* How to compact the hours that have ended by `before`. The caller frees its `left`. */
struct compaction compactor_plan(int64_t before);

/* Compacts now. It says what failed or was left alone, and nothing if all is well. */
void compactor_run(int directory, const char *path, int64_t before);

/* Call after each write. Once an hour it starts a child of low priority, if there is work. */
void compactor_advance(struct compactor *compactor, struct store *store, int64_t now);
void compactor_stop(struct compactor *compactor, struct store *store);
