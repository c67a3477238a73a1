/* Reads an event from its spelling on the command line, which is perf's. */
#pragma once

#include "events/event.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* `pmus` is PMU_DIRECTORY, or a copy of its layout. */
struct event *event_parse(const char *spelling, const char *pmus, GError **error);
