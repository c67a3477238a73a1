/* Which rows a query keeps. Several values of one selector are alternatives; all selectors hold. */
#pragma once

#include "summary/dictionary.h"

enum selector {
    SELECT_PID,
    SELECT_TID,
    SELECT_PROCESS,
    SELECT_THREAD,
    SELECT_CGROUP,
    SELECT_UNIT, /* these three are in the order of enum home */
    SELECT_POD,
    SELECT_CONTAINER,
    SELECT_HOST,
    SELECT_LOCK,
    SELECT_STATE,
    SELECT_CONTEXT,
    SELECT_GREP,
    SELECTORS
};

/* All zeros keeps everything. */
struct selection {
    GPtrArray *values[SELECTORS];
};

/* Fails with a usage error. */
bool selection_add(struct selection *selection, enum selector selector, const char *value,
                   GError **error);
void selection_clear(struct selection *selection);

bool selection_keeps_host(const struct selection *selection, const char *host);

/* Sets a flag for each of the dictionary's keys that is kept. The caller frees them. */
bool *selection_apply(const struct selection *selection, const struct dictionary *dictionary);
