/* Reads and clears one side's rows, labels, blobs and counters. What fails sets errno. */
#pragma once

#include "summary/snapshot.h"

struct capture;

/* Completes a snapshot that has its side and layout. It must be closed even if this fails. */
bool side_tables_open(const struct capture *capture, uint32_t side, bool active,
                      struct snapshot *snapshot);
void side_tables_close(struct snapshot *snapshot);

bool side_tables_clear(const struct capture *capture, uint32_t side);
