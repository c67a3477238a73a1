/* Cgroup paths, from how people write them to what the programs compare. */
#pragma once

#include "control.h"

#include <glib.h>
#include <stdbool.h>

/*
 * Adds a path to those that cgroups are matched against, and returns its number. It takes
 * /system.slice/x.service or the same under the cgroup2 mount. The cgroup need not exist
 * yet. Returns -1 if it never could.
 */
int cgroup_add_path(struct settings *settings, const char *typed, GError **error);

/* Fails, with the remedy, on a host that has only the first version of cgroups. */
bool cgroup_has_v2(GError **error);

/* Also fails if none is mounted here. Rows still get their cgroups then. */
bool cgroup_is_mounted(GError **error);

bool cgroup_exists(const char *typed, GError **error);
