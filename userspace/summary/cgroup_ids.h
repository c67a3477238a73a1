/* Where a process lives, as far as its cgroup's path tells. */
#pragma once

enum cgroup_id {
    CGROUP_UNIT,      /* the innermost systemd unit that is not a slice */
    CGROUP_POD,       /* a Kubernetes pod's UID */
    CGROUP_CONTAINER, /* a container's ID; for LXC and systemd-nspawn, its name */
    CGROUP_IDS
};

/* Empty if the path names none. The caller frees it. */
char *cgroup_id_of(const char *cgroup, enum cgroup_id kind);
