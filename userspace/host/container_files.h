/*
 * Finds containers' names in the files that kubelet, containerd, Docker and Podman keep on the
 * host. Opening them takes privileges, and parsing them should have none, so those are two steps.
 */
#pragma once

#include <glib.h>

/* What a cgroup's path says. Any of the last two may be empty. */
struct container_query {
    const char *cgroup, *pod_uid, *container_id;
};

/* None is NULL; one that is not known is empty. */
struct container_names {
    char *namespace, *pod, *container;
};

struct container_files;

/* They are never closed, as this is for a child to call. */
struct container_files *container_files_open(const struct container_query *queries, guint count);

/* For the query of that index. It makes no system call but for memory. */
struct container_names container_files_parse(struct container_files *files, guint index);
