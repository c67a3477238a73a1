/* Reads the functions and variables of the kernel and its modules, with a segment for each. */
#pragma once

#include "elf/builder.h"

#include <stdio.h>

/* From the kernel's own notes, which takes no sandbox. */
void kallsyms_read_build_id(struct builder *builder);

/* Returns false if no function has an address. */
bool kallsyms_read(struct builder *builder, FILE *kallsyms);
