/* The perf events that run the programs: one for each profile on each CPU, or one per tracepoint.
 */
#pragma once

#include "capture/capture.h"

struct draft;

/* Before loading: chooses the programs that the events need. */
void counters_configure(struct draft *draft);

/* Opens those that are not open: all of them at first, and later those of CPUs that came online. */
bool counters_open(struct capture *capture, GError **error);

/* Whether that takes CAP_SYS_ADMIN here, as it does on Debian by default. */
bool counters_need_admin(void);

/* Fills in an account for each profile, since the capture began. */
void counters_account(const struct capture *capture, struct account *accounts);

/* The named events and PMU aliases that this host lets us open for sampling. Nothing is counted. */
GPtrArray *counters_available(void);
