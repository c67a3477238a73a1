/*
 * Code without unwind rules is walked by its frame pointer. Where it keeps other things in that
 * register, as Debian's musl does, the walk would invent callers. So the code is looked at first.
 */
#pragma once

#include "elf/builder.h"
#include "elf/sections.h"

/* Once all rules are added: makes the gaps between them unsure, unless they set up frames. */
void gaps_mark_unsure(struct builder *builder, Elf *elf);
