/*
 * The names of the containers that recent windows have met, by cgroup. They are looked for as soon
 * as a cgroup is seen, in the sandbox, and kept for as long as windows have it.
 */
#pragma once

#include "host/container_files.h"
#include "summary/snapshot.h"

struct containers *containers_new(void);
void containers_free(struct containers *containers);

/* Looks for the snapshot's new cgroups. At a cut it also tries again, and forgets old ones. */
void containers_update(struct containers *containers, const struct snapshot *snapshot, bool at_cut);

/* NULL if the cgroup is not known to be a container's or a pod's. */
const struct container_names *containers_find(const struct containers *containers,
                                              const char *cgroup);
