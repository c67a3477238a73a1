/* A summary file: a magic, a format version and a checksum, around the compressed content. */
#pragma once

#include "base/units.h"
#include "profile/summary.h"

#define SUMMARY_ENDING ".aggprof"
#define FORMAT_VERSION 1
/* Both a file and its content once decompressed. */
#define LARGEST_SUMMARY (256 * MIB)

/* The bytes of a file. Fails if the summary is too large to be read back. */
GBytes *envelope_pack(const struct summary *summary, GError **error);

/* The error says what is wrong with "it", without naming a file. */
struct summary *envelope_unpack(const void *data, size_t size, GError **error);

/* Reads and unpacks an open file, which may be a pipe. Its errors are like envelope_unpack's. */
struct summary *envelope_read(int fd, GError **error);

/* Whether an open file starts as a summary of any version does. */
bool envelope_has_magic(int fd);
