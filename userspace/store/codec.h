/* Summaries to and from the protobuf message in summary.proto. */
#pragma once

#include "summary/summary.h"

/* As summary_items counts them. */
#define MOST_SUMMARY_ITEMS 8000000

GBytes *summary_encode(const struct summary *summary);

/* Trusts nothing in `data`. What it returns is safe to index without further checks. */
struct summary *summary_decode(const void *data, size_t size, GError **error);
