/* Reads the perf-PID.map in which a runtime lists the code that it has generated. */
#pragma once

#include "base/units.h"
#include "elf/binary.h"

/* Of a longer one, only the newest entries are read. */
#define LONGEST_JIT_MAP (64 * MIB)

/* Where entries overlap, the later one counts. Lines that are not entries are passed over. */
void perf_map_read(struct builder *builder, struct image map);
