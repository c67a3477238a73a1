/* Looks addresses up in one debug file, which a sandboxed child parses. */
#pragma once

#include "elf/debug_info.h"

typedef struct debug_result {
    char *build_id;
    char *supplement_id, *supplement_path; /* empty if it needs none */
    bool has_lines;
    GVariant *locations; /* an array, which may be too short */
} debug_result_t;

/* NULL if the file cannot be opened, or its reader failed or ran out of time. */
struct debug_result *debug_lookup_run(const struct debug_lookup *lookup);
void debug_result_free(struct debug_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(debug_result_t, debug_result_free)
