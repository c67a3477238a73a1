/* What chooses an event's row, written out in full. */
#pragma once

#include "tables.h"

struct row_key {
    __u64 stack; /* ID of the stack without its leaf; 0 if there is none */
    __u64 leaf;
    struct labels labels;
};
