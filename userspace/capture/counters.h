/* The perf events that run the programs: one for each profile on each CPU, or one per tracepoint.
 */
#pragma once

#include "capture/capture.h"

/* An array that closes its counters as they are removed. */
GArray *counters_new(void);

/* Before loading: chooses the programs that the events need. */
void counters_configure(struct capture *capture);

/* Opens them switched off, with their programs attached. */
bool counters_open(struct capture *capture, GError **error);
void counters_switch(const GArray *counters, bool on);

/* Fills in an account for each profile, since the capture began. */
void counters_account(const struct capture *capture, struct account *accounts);

/* The named events and PMU aliases that this host lets us open for sampling. Nothing is counted. */
GPtrArray *counters_available(void);
