/*
 * Writes down the path of a file or cgroup the first time a window meets it, while it still has
 * one. If there is no room, the event is marked as degraded.
 */
#pragma once

#include "scratch.h"

/* Also wakes user space if the file is new to it, so that it can open the file in time. */
int path_note_file(struct scratch *scratch, const struct mapping *mapping);

/*
 * For code that is in no file: notes its process, and gives the mapping that process's ID. Not so
 * once user space has found that it has no JIT map, as its addresses would only tell stacks apart.
 */
int path_note_jit(struct scratch *scratch, struct mapping *mapping);

/* Notes the cgroup of the scratch's key. */
int path_note_cgroup(struct scratch *scratch);

/* Notes the string at a kernel address, as a path of one component. */
int path_note_name(struct scratch *scratch, __u64 id, __u64 name);
