/* Reads the functions of the kernel and its modules, with a segment for each, and their variables.
 */
#pragma once

#include "symbols/builder.h"

#include <stdio.h>

#define KALLSYMS_PATH "/proc/kallsyms"

/* Fails, with the remedy, if the kernel hides its addresses from this process. */
bool kallsyms_is_readable(GError **error);

/* An ID for the kernel's index, which changes with the boot and with the loaded modules. */
uint64_t kallsyms_id(uint64_t boot);

/* Returns false if no function has an address. */
bool kallsyms_read(struct builder *builder, FILE *kallsyms);
