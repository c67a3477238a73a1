/* Counts events. When a table is full an event loses detail, never its count. */
#pragma once

#include "shared.h"

struct scratch;

/* Adds the scratch's sum under its key. A stack of length 0 must be in the side already. */
int row_count(struct scratch *scratch);

int row_count_filtered(__u32 side, __u32 profile);
int row_count_lost(__u32 side, __u32 profile, enum lost cause, __u64 events);
