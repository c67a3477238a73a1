/*
 * An index: what is needed of one file, or of the kernel, to name and unwind its addresses. A child
 * builds it, and the parent maps it. The parent trusts nothing in it, and checks each bound as it
 * reads.
 */
#pragma once

#include "runtimes.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define INDEX_MAGIC UINT64_C(0x6178646966727061) /* changes with the layout */

#define KERNEL_FILE "[kernel]"

/* A loaded part of a file, or the text of the kernel or of one module. */
struct segment {
    uint64_t address, size;
    uint64_t offset; /* in the file */
    uint64_t name;   /* of a module */
};

struct symbol {
    uint64_t address;
    uint32_t size;
    uint32_t name;
};

enum section {
    SECTION_SEGMENTS,
    SECTION_SYMBOLS,     /* by address */
    SECTION_FUNCTIONS,   /* by address: nameless symbols, from the unwind table */
    SECTION_LOCKING,     /* the same, for the sections where the kernel locks and sleeps */
    SECTION_UNWIND_ROWS, /* struct unwind_row, by offset */
    SECTION_RULES,       /* struct unwind_rule, for those rows to refer to */
    SECTION_RUNTIME,     /* one struct runtime, or nothing */
    SECTION_ROLES,       /* by address: its functions, with an enum frame_role for a name */
    SECTION_NAMES,       /* a name is an offset into these; 0 is the empty one */
    SECTIONS
};

/* The sections follow in order, each padded to eight bytes. */
struct index_header {
    uint64_t magic, id;
    uint64_t build_id; /* a name: in hex */
    uint64_t
        stamp; /* of a JIT map, which changes it; of any other file, the boot that its ID is of */
    uint64_t bytes[SECTIONS];
};

struct index {
    GBytes *bytes;
    const struct index_header *header;
    const void *sections[SECTIONS];
};

/* Returns NULL unless `bytes` is a whole index of the file `id`. Keeps its own reference. */
struct index *index_open(GBytes *bytes, uint64_t id);
void index_close(struct index *index);

const char *index_name(const struct index *index, uint64_t name);

/* NULL unless the file holds one. */
const struct runtime *index_runtime(const struct index *index);

/* These return NULL where nothing covers the place. */
const struct segment *index_segment_at_offset(const struct index *index, uint64_t offset);
const struct segment *index_segment_at_address(const struct index *index, uint64_t address);
const struct symbol *index_lookup(const struct index *index, enum section section,
                                  uint64_t address);
