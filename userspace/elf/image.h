/* A file's bytes, mapped into memory. */
#pragma once

#include <stddef.h>

/* Bounds on what is taken from any file. */
#define LONGEST_BUILD_ID 64
#define DEEPEST_INLINING 32

struct image {
    const void *memory;
    size_t size;
};
