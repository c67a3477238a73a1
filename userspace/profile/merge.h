/* Joins summaries without losing anything: the windows stay apart, and share one dictionary. */
#pragma once

#include "profile/summary.h"

void summary_merge(struct summary *into, const struct summary *from);
