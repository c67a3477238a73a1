/*
 * A rollup is the exact sum of successive windows of one capture. A query that takes all of them,
 * and does not tell them apart, gets the same answer from it.
 */
#pragma once

#include "summary/summary.h"

/*
 * Sums windows or rollups of one dictionary into as few rollups as will hold them. None may be in
 * parts. The caller frees the array.
 */
GPtrArray *rollups_of(const GPtrArray *windows);
