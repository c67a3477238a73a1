/* What the whole machine has used since it booted, and the memory that it has now. */
#pragma once

#include "usage_tables.h"

#include <stdint.h>

/* Fills in MACHINE_FIGURES of them. Those that this kernel does not give are MACHINE_UNKNOWN. */
void machine_read(__u64 *figures);

uint64_t machine_threads(void);
