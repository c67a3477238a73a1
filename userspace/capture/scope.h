/* Tells the programs which processes and cgroups to count. */
#pragma once

#include "capture/capture.h"

/* Before loading. Fails if a cgroup does not exist. */
bool scope_configure(struct capture *capture, GError **error);

/* After loading: follows forks from now on, and marks the descendants that exist already. */
bool scope_attach(struct capture *capture, GError **error);
