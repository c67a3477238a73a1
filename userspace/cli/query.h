/* What dump, usage and diff share: from paths and a range to a view, and from a report to its
 * output. */
#pragma once

#include "cli/output.h"
#include "cli/query_options.h"
#include "store/reader.h"

/* Checks the query options against each other. `report` comes with whether it is of changes. */
bool query_plan(struct query_options *query, const struct invocation *invocation,
                struct report *report, GError **error);

/* Fails if the range ends before it starts. `options` names those that gave it. */
bool query_check_range(struct span range, const char *options, GError **error);

/* Opens `paths`, or if there are none the store. */
struct reader *query_open(const char *store, char *const *paths, GError **error);

/*
 * Call before any summary is read. Opens the file named with -o, if any, and gives up all
 * privileges but those that reading and that file take.
 */
bool query_confine(const char *store, char *const *paths, const char *output_path,
                   struct output **output, GError **error);

/* The hour that ends with the newest window. Windows from the future count only if all are. */
bool query_newest_hour(int64_t now, struct reader *reader, struct span *hour);

/* All three of those, for a command with one range, which it gives. */
struct reader *query_begin(const struct query_options *query, const struct invocation *invocation,
                           struct output **output, struct span *range, GError **error);

/*
 * Says on standard error what it skipped, and what could mislead. `range` may be UNSET. `side` is
 * NULL, or in a comparison which one it is.
 */
struct view *query_view(const struct query_options *query, const struct report *report,
                        struct reader *reader, struct span range, const char *side, GError **error);

/* To the file, or if that is NULL to standard output. */
bool query_print(const struct format *format, struct report *report, struct output *output,
                 GError **error);
