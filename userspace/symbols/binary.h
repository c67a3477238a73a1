/* Reads an ELF file's segments, build ID, symbols and functions. Run it only in the sandbox. */
#pragma once

#include "symbols/builder.h"

/* Takes what it can from a damaged file, and nothing from one that is not ELF. */
void binary_read(struct builder *builder, const void *image, size_t size);
