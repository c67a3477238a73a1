/* A gate that has compared nothing, or a run that broke off, must not pass. */
#pragma once

#include "query/comparison.h"

/* Why the comparison cannot show that there is no regression; or NULL. The caller frees it. */
char *gate_objection(const struct comparison *comparison);
