/* Where a process lives, as far as its cgroup's path tells. */
#pragma once

enum home {
    HOME_UNIT,      /* the innermost systemd unit that is not a slice */
    HOME_POD,       /* a Kubernetes pod's UID */
    HOME_CONTAINER, /* a container's ID; for LXC and systemd-nspawn, its name */
    HOMES
};

/* Empty if the path names none. The caller frees it. */
char *home_of(const char *cgroup, enum home home);
