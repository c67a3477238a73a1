/* Tells systemd, if it asked, that the daemon is ready and that it is still alive. */
#pragma once

#include <stdint.h>

/* A message such as "READY=1". */
void systemd_notify(const char *message);

/* The monotonic time by which the watchdog wants to hear again. */
int64_t systemd_next_notice(void);
