/* Reads the function table that a program built by Go 1.18 or later keeps even when stripped. */
#pragma once

#include "symbols/builder.h"

#include <gelf.h>

void golang_read(struct builder *builder, Elf *elf);
