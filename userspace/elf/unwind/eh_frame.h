/* Reads .eh_frame and .debug_frame: where each function is, and how to unwind it. */
#pragma once

#include "elf/builder.h"
#include "elf/image.h"
#include "elf/unwind/arch.h"

/* Without `arch` it adds no rules. */
void eh_frame_read(struct builder *builder, const struct arch *arch, struct image section,
                   uint64_t address);

/* Takes only the functions that lie in one of the gaps, which are struct symbol and in order. */
void eh_frame_read_debug(struct builder *builder, const struct arch *arch, struct image section,
                         GArray *gaps);
