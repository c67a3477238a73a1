/* Asks one file about addresses in it. The file is parsed in a sandboxed child. */
#pragma once

#include "elf/image.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * For each address: its symbol, and its places as (function, source, line), innermost first. All
 * places but the last are in inlined functions.
 */
#define FINDING_TYPE "(sa(ssu))"
#define DEEPEST_INLINING 32

struct inquiry {
    const char *path;
    const char *supplement;    /* the file that dwz has moved its shared parts to, or NULL */
    const char *build_id;      /* if the file has another, it is asked nothing more */
    const uint32_t *addresses; /* ascending */
    size_t count;
    bool lines;
    bool from_text; /* addresses count from the start of .text, as the kernel's do */
};

typedef struct answer {
    char *build_id;
    char *supplement_id, *supplement_path; /* empty if it needs none */
    bool has_lines;
    GVariant *findings; /* an array, which may be too short */
} answer_t;

/* NULL if the file cannot be opened, or its reader failed or ran out of time. */
struct answer *inquiry_make(const struct inquiry *inquiry);
void answer_free(struct answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(answer_t, answer_free)

/* The child's part: the answer as bytes, for a file and its supplement that are in memory. */
GVariant *inquiry_answer(const struct inquiry *inquiry, struct image file, struct image supplement);
