/* A summary file: a magic, a format version and a checksum, around the compressed content. */
#pragma once

#include "base/units.h"
#include "summary/summary.h"

#define SUMMARY_ENDING ".aggprof"
#define FORMAT_VERSION 1
/* Both a file and its content once decompressed. */
#define LARGEST_SUMMARY (128 * MIB)

/* These are zstd's levels. */
enum packing {
    PACK_QUICKLY = 3,
    PACK_SMALL = 12
};

/* The bytes of a file. Fails if the summary is too large to be read back. */
GBytes *envelope_pack(const struct summary *summary, enum packing packing, GError **error);

/* The error says what is wrong with "it", without naming a file. */
struct summary *envelope_unpack(const void *data, size_t size, GError **error);

/* The same, but it may leave the stacks out, which for a file of many windows is much quicker. */
struct summary *envelope_unpack_digest(const void *data, size_t size, GError **error);

/* Reads an open file, which may be a pipe. The second also unpacks it. Errors are as above. */
GBytes *envelope_load(int fd, GError **error);
struct summary *envelope_read(int fd, GError **error);

/* Whether an open file starts as a summary of any version does. */
bool envelope_has_magic(int fd);
