/* The events that have one name on every machine: software, hardware, cache and raw ones. */
#pragma once

#include "events/event.h"

bool catalog_has(const char *name);

/* Fills in the event's kind, sources and name. Fails with the nearest name. */
bool catalog_resolve(struct event *event, const char *name, const char *pmus, GError **error);

/* Every name, with or without the aliases. The caller frees the array. */
GPtrArray *catalog_names(bool aliases);
