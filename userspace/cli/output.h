/*
 * A file named with -o. It appears whole or not at all, obeys the umask, and belongs to the user
 * who ran sudo. A device or a pipe is written to as it is.
 */
#pragma once

#include "report/report.h"

typedef struct output output_t;

/* Fails now, rather than after the work, if the file cannot be written. */
struct output *output_open(const char *path, GError **error);
void output_close(struct output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_t, output_close)

/* The capabilities that output_commit will need. */
uint64_t output_privileges(const struct output *output);

/* What is written to the stream reaches the file only if it is committed, and all was written. */
FILE *output_stream(const struct output *output);
bool output_commit(struct output *output, GError **error);

/* Gives a report its stream, and the colour and width that suit it. */
void output_attach(struct report *report, FILE *stream);
