/* pprof's format, complete in itself: it opens with no binaries at hand. */
#pragma once

#include "report/report.h"

/*
 * Some of a profile's rows, gzipped; none if `profile` is NULL. The report must be grouped by
 * stack, and its other keys become labels. `length` is before compression.
 */
GBytes *pprof_pack(const struct report *report, const struct view_profile *profile,
                   const struct result_row *rows, guint count, size_t *length);
