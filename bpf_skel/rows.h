/* Counts events. When a table is full an event loses detail, never its count. */
#pragma once

#include "shared.h"

struct scratch;

/* Counts one event of `weight` under the scratch's key and stack. */
int row_count(struct scratch *scratch, __u64 weight);

int row_count_filtered(__u32 side, __u32 profile);
int row_count_lost(__u32 side, __u32 profile, enum lost cause, __u64 events);
