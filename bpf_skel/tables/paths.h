/*
 * Writes down the path of a file or cgroup the first time a window meets it, while it still has
 * one. If there is no room, the event is marked as degraded.
 */
#pragma once

#include "scratch.h"

/* If the file or process is new to user space, these two have it woken, so that it is in time. */
int path_note_file(struct scratch *scratch, const struct mapping *mapping);

/* For the process that was walked, when it runs code that is in no file. */
int path_note_process(struct scratch *scratch, __u64 id);

/* Notes the cgroup and the program of the scratch's key. */
int path_note_task(struct scratch *scratch);

/* Notes a slab cache's name, which is at a kernel address. */
int path_note_slab(struct scratch *scratch, __u64 id, __u64 name);
