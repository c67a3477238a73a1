/* Reads the function table that a Go program keeps even when stripped. */
#pragma once

#include "elf/builder.h"

#include <gelf.h>

void golang_read(struct builder *builder, Elf *elf);
