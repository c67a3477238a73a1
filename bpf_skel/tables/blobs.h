/* Stores runs of words once per window, each under its ID: the stack table and the path table. */
#pragma once

#include "scratch.h"

bool blob_exists(__u32 side, enum blob_table table, __u64 id);

/*
 * Stores `length` of the scratch's words, from `first` on, unless the ID is there already.
 * Returns false if the table is full.
 */
bool blob_store(struct scratch *scratch, enum blob_table table, __u64 id, __u32 first,
                __u32 length);

/* Copies a side's blob into the scratch's words, from `first` on. Returns its length, or 0. */
__u32 blob_load(struct scratch *scratch, __u32 side, enum blob_table table, __u64 id, __u32 first);
