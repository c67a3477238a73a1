/* Counts events. When a table is full an event loses detail, never its count. */
#pragma once

#include "scratch.h"

/* Counts one event of `weight` under the scratch's key and stack. */
int row_count(struct scratch *scratch, __u64 weight);

/* Counts one event in its profile's last slot, which always has room. */
int row_count_last(__u32 side, __u32 profile, __u64 weight);

int row_count_lost(__u32 side, __u32 profile, enum lost cause, __u64 events);
