/* Reads names and source lines for some addresses from one file. Run it only in the sandbox. */
#pragma once

#include "elf/image.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * For each address: its symbol, and its places as (function, source, line), innermost first. All
 * places but the last are in inlined functions.
 */
#define LOCATION_TYPE "(sa(ssu))"
/* The build ID, the supplement's path and ID, whether there are lines, and the locations. */
#define DEBUG_INFO_TYPE "(sssba" LOCATION_TYPE ")"

struct debug_lookup {
    const char *path;
    const char *supplement;    /* the file that dwz has moved its shared parts to, or NULL */
    const char *build_id;      /* if the file has another, it is asked nothing more */
    const uint32_t *addresses; /* ascending */
    size_t count;
    bool lines;
    bool from_text; /* addresses count from the start of .text, as the kernel's do */
};

/* A DEBUG_INFO_TYPE, for a file and its supplement that are in memory. */
GVariant *debug_info_read(const struct debug_lookup *lookup, struct image file,
                          struct image supplement);
