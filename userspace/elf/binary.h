/* Reads what an ELF file says about its code. Run it only in the sandbox. */
#pragma once

#include "elf/builder.h"
#include "elf/image.h"

/*
 * Takes what it can from a damaged file. `debug` is its separate debug file, or has no memory. One
 * that is not ELF gets only a rule that says so.
 */
void binary_read(struct builder *builder, struct image image, struct image debug);

/* Only the runtime that it holds; all zeros if there is none. */
void binary_read_runtime(struct image image, struct runtime *runtime);

/* What leads to a stripped file's separate debug file. Both are empty if it has no use for one. */
struct debug_link {
    char build_id[2 * LONGEST_BUILD_ID + 1]; /* in hex */
    char link[256];
};

void binary_read_debug_link(struct image image, struct debug_link *debug_link);

bool binary_owns_debug_file(struct image image, struct image debug);
