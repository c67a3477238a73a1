/* Reads the functions of the kernel and its modules, with a segment for each, and their variables.
 */
#pragma once

#include "elf/builder.h"

#include <stdio.h>

#define KALLSYMS_PATH "/proc/kallsyms"

/* Fails, with the remedy, if the kernel hides its addresses from this process. */
bool kallsyms_is_readable(GError **error);

/* From the kernel's own notes, which takes no sandbox. */
void kallsyms_read_build_id(struct builder *builder);

/* Returns false if no function has an address. */
bool kallsyms_read(struct builder *builder, FILE *kallsyms);
