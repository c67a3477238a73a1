/* Prometheus's text format, for node_exporter's textfile collector. docs/operating.md lists them.
 */
#pragma once

#include "summary/summary.h"

/* Of a summary of one window, and of the store that it went to. */
GBytes *metrics_text(const struct summary *summary, uint64_t files, uint64_t bytes);
