/*
 * Code without unwind rules is walked by its frame pointer. Where it keeps other things in that
 * register, as Debian's musl does, the walk would invent callers. So the code is looked at first.
 */
#pragma once

#include "symbols/builder.h"
#include "symbols/sections.h"

/* After the rules have been added: makes the gaps between them unsure, unless they set up frames.
 */
void gaps_judge(struct builder *builder, Elf *elf);
