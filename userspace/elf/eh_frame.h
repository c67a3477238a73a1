/* Reads .eh_frame, which even a stripped file keeps: where functions are, and their rules. */
#pragma once

#include "elf/builder.h"

/* `address` is where the section is loaded. Entries that cannot be read are passed over. */
void eh_frame_read(struct builder *builder, const void *data, size_t size, uint64_t address,
                   bool with_rules);
