/* The terms of the filter language: their names, their needs, and how values are written. */
#pragma once

#include "control.h"
#include "events/event.h"

enum values {
    VALUES_NUMBER,
    VALUES_SIZE, /* a number, with K, M or G */
    VALUES_TIME, /* a number, with ns, us, ms or s */
    VALUES_USER,
    VALUES_GROUP,
    /* The rest can only be tested with == and !=. */
    VALUES_COMM,
    VALUES_CGROUP,
    VALUES_CONTEXT,
    VALUES_LOCK_TYPE,
    VALUES_LOCK,
};

enum needs {
    NEEDS_NOTHING,
    NEEDS_SAMPLE,    /* a period and an ID */
    NEEDS_REGISTERS, /* a sample that is not a tracepoint's */
    NEEDS_ADDRESS,
    NEEDS_DATA_ADDRESS, /* the same, of a sample */
    NEEDS_LATENCY,
    NEEDS_PMU,
    NEEDS_LOCK,
};

struct named_value {
    const char *name;
    uint64_t value;
};

struct term_spec {
    const char *name;
    enum term term;
    uint64_t part; /* its bits within the term */
    enum values values;
    enum needs needs;
    uint64_t sample_type;
    const struct named_value *names; /* ends with an empty one; may be NULL */
};

/* Returns NULL with a usage error. */
const struct term_spec *term_find(const char *name, GError **error);

/* Fails with what it would take, unless the event has the term. */
bool term_is_supplied(const struct term_spec *term, const struct event *event, GError **error);

/*
 * Completes an entry that has its op: sets the term, part and value. A cgroup's path is added to
 * the settings.
 */
bool term_compile(const struct term_spec *term, const char *value, struct filter_entry *entry,
                  struct settings *settings, GError **error);
