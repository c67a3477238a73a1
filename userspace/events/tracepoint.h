/* Tracepoint events, which are looked up in tracefs. */
#pragma once

#include "events/event.h"

/* Fills in the kind, source and name of SYSTEM:NAME. Fails with the nearest name. */
bool tracepoint_resolve(struct event *event, const char *name, GError **error);

/* All their names. Returns NULL if tracefs cannot be read. */
GPtrArray *tracepoint_names(GError **error);
