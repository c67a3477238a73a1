/* What dump and diff share: from paths and a range to a view, and from a report to its output. */
#pragma once

#include "cli/arguments.h"
#include "cli/output.h"
#include "store/reader.h"

/* Checks the query options against each other. `report` comes with whether it is of changes. */
bool query_plan(struct arguments *arguments, struct report *report, GError **error);

/* Fails if the range ends before it starts. `options` names those that gave it. */
bool query_check_range(struct span range, const char *options, GError **error);

/* Opens `paths`, or if there are none the store. */
struct reader *query_open(const struct arguments *arguments, char *const *paths, GError **error);

/* The hour that ends with the newest window. Windows from the future count only if all are. */
bool query_newest_hour(const struct arguments *arguments, struct reader *reader, struct span *hour);

/* Says on standard error what it skipped, and why if it found nothing. `range` may be UNSET. */
struct view *query_view(const struct arguments *arguments, const struct report *report,
                        struct reader *reader, struct span range);

/* To the file, or if that is NULL to standard output. */
bool query_print(const struct format *format, struct report *report, struct output *output,
                 GError **error);
