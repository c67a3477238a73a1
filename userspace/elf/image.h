/* A file's bytes, mapped into memory. */
#pragma once

#include <stddef.h>

#define LONGEST_BUILD_ID 64

struct image {
    const void *memory;
    size_t size;
};
