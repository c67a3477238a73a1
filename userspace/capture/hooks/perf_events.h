/* The perf events that run the programs: one per profile and CPU, or one per tracepoint. */
#pragma once

#include "events/request.h"

struct capture;
struct skeleton;

/* Before loading: chooses the programs that the events need. */
void perf_events_configure(struct skeleton *skeleton);

/* Opens those that are not open: all of them at first, and later those of CPUs that came online. */
bool perf_events_open(struct capture *capture, GError **error);

/* Whether that takes CAP_SYS_ADMIN here, as it does on Debian by default. */
bool perf_events_need_admin(void);

/* Fills in the statistics of each profile, since the capture began. */
void perf_events_read_stats(const struct capture *capture, struct event_stats *stats);

/* The named events and PMU aliases that this host lets us open for sampling. Nothing is counted. */
GPtrArray *perf_events_available(void);
