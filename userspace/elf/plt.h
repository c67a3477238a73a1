/* Names the stubs through which an x86-64 file calls other files: NAME@plt. */
#pragma once

#include "elf/builder.h"
#include "elf/unwind/arch.h"

#include <gelf.h>

void plt_read(struct builder *builder, Elf *elf, const struct arch *arch);
