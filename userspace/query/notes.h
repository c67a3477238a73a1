/* What a person must be told about a view, lest an empty or doubled figure pass for a true one. */
#pragma once

#include "query/view.h"

/* An array of sentences. `by` and `step` are what the user asked for, without any defaults. */
GPtrArray *notes_about(const struct view *view, const struct grouping *by, int64_t step);
