/* Which rows a query keeps. Several values of one selector are alternatives; all selectors hold. */
#pragma once

#include "summary/dictionary.h"

enum selector {
    SELECT_PID,
    SELECT_TID,
    SELECT_PROCESS,
    SELECT_THREAD,
    SELECT_CGROUP,
    SELECT_UNIT, /* these three are in the order of enum cgroup_id */
    SELECT_POD,
    SELECT_CONTAINER,
    SELECT_HOST, /* the last that says whose rows are wanted, and not which of them */
    SELECT_LOCK,
    SELECT_STATE,
    SELECT_CONTEXT,
    SELECT_GREP,
    SELECTORS
};

/* One alternative, in whichever form its selector takes. */
struct selector_value {
    char *typed;
    uint32_t number;
    char *globs[2];
    GRegex *regex;
};

/* All zeros keeps everything. */
struct selection {
    GPtrArray *values[SELECTORS];
};

/* Both fail with a usage error. The second returns the state's own spelling. */
bool selection_add(struct selection *selection, enum selector selector, const char *value,
                   GError **error);
const char *selection_state_find(const char *name, GError **error);
void selection_clear(struct selection *selection);

/* What a selection has met so far, so that a value which matches nothing can be explained. */
struct selection_log {
    GHashTable *matched;          /* of struct selector_value */
    GHashTable *names[SELECTORS]; /* some of those that there were to match */
    int64_t regex_time_left;
};

void selection_log_init(struct selection_log *log);
void selection_log_clear(struct selection_log *log);

/* Whether the selector has values, and none of them has matched. */
bool selection_has_missed(const struct selection *selection, const struct selection_log *log,
                          enum selector selector);

bool selection_keeps_host(const struct selection *selection, struct selection_log *log,
                          const char *host);

/*
 * Sets a flag for each of the dictionary's keys that is kept. The caller frees them. Fails with a
 * usage error if a regular expression takes too long.
 */
bool *selection_apply(const struct selection *selection, struct selection_log *log,
                      const struct dictionary *dictionary, GError **error);
