/* Joins summaries without losing anything: the windows stay apart, and share one dictionary. */
#pragma once

#include "summary/summary.h"

/* Unless `seen` is NULL, windows whose IDs are in it are left out, and the others added to it. */
void summary_merge(struct summary *into, const struct summary *from, struct table *seen);

/* A copy that makes a smaller file, as its dictionary is in order. */
struct summary *summary_ordered(const struct summary *summary);

/* A copy whose rows have no stacks, and so are far fewer. */
struct summary *summary_digest(const struct summary *summary);
