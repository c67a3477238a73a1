/* The names that a query works out for each task, from those that are stored. */
#pragma once

#include "summary/cgroup_ids.h"
#include "summary/dictionary.h"

/* These follow those of enum cgroup_id. */
enum {
    DERIVED_TITLE = CGROUP_IDS, /* the process, with its program if that says more */
    DERIVED_NAMES
};

/* The caller frees it. */
char *derived_name(const struct dictionary *dictionary, const struct task *task, uint32_t which);

/* Brings an array of DERIVED_NAMES strings for each of the dictionary's tasks up to date. */
void derived_extend(GArray *names, struct dictionary *dictionary);
