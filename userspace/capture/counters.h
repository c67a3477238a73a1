/* The perf events that run the programs: one for each profile on each CPU. */
#pragma once

#include "capture/capture.h"

/* An array that closes its counters as they are removed. */
GArray *counters_new(void);

/* Opens them switched off, with the program attached. */
bool counters_open(struct capture *capture, GError **error);
void counters_enable(const GArray *counters);
