/* The output formats. Each is one file, and one entry in the table here. */
#pragma once

#include "report/report.h"

extern const struct format text_format, json_format, csv_format, folded_format, pprof_format,
    html_format;

#define FORMATS 6
extern const struct format *const all_formats[FORMATS];

/* Returns NULL with a usage error. */
const struct format *format_find(const char *name, GError **error);

/* The one that a file's ending names, or NULL. */
const struct format *format_by_ending(const char *path);
