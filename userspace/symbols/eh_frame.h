/* Reads .eh_frame, which even a stripped file keeps: it tells where each function starts and ends.
 */
#pragma once

#include "symbols/builder.h"

/* `address` is where the section is loaded. Entries that cannot be read are passed over. */
void eh_frame_read(struct builder *builder, const void *data, size_t size, uint64_t address);
