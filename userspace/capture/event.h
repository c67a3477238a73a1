/* The events that profiles are taken of, from their spelling on the command line. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct event {
    char *name;     /* of its profile */
    char *spelling; /* complete, so that equal spellings mean equal events */
    struct perf_event_attr attr;
};

/* An array that owns its events. */
GPtrArray *events_new(void);

/* Adds a comma-separated list. Fails with a usage error. */
bool events_parse(GPtrArray *events, const char *list, GError **error);

/* Adds the default events if there are none, and gives `frequency` to those without a rate. */
void events_complete(GPtrArray *events, int64_t frequency);

/* What one sample stands for. */
uint64_t event_period(const struct event *event);
