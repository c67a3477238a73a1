/* Go's own table of functions, which stripping leaves in place. */
#pragma once

#include "elf/builder.h"
#include "elf/sections.h"
#include "elf/unwind/arch.h"

/* Adds their rules, and with `names` their symbols. `switches` is as for go_rules_add. */
void golang_read(struct builder *builder, Elf *elf, const struct arch *arch, bool names,
                 GArray *switches);
