/* Finds the file that knows most about a build ID: on this machine, or else from debuginfod. */
#pragma once

#include "index/debug_lookup.h"

struct debug_files;

/* `directories` are searched first, and must outlive the finder. */
struct debug_files *debug_files_new(const GPtrArray *directories);
void debug_files_free(struct debug_files *files);

/* `lookup.path` is where the file was when it ran. NULL if nothing has its build ID. */
struct debug_result *debug_files_look_up(struct debug_files *files, struct debug_lookup lookup);

/* Why debuginfod could not be asked, or NULL. */
const char *debug_files_problem(const struct debug_files *files);
