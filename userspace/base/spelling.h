/* Helps with a mistyped name. */
#pragma once

#include <glib.h>

/*
 * What to tell someone who typed `word` where one of `names` was expected: "did you mean X?" if
 * one is close, else `otherwise`, or if that is NULL the whole list. The caller frees it.
 */
char *spelling_advice(const char *word, const GPtrArray *names, const char *otherwise);

/*
 * Finds `word`, in any letter case, in a table whose entries start with their name. Returns the
 * entry's index, or -1 with a usage error such as "unknown format 'jsno'; did you mean json?".
 */
int spelling_find(const char *word, const char *what, const void *table, size_t entry_size,
                  size_t entries, GError **error);

#define SPELLING_FIND(word, what, table, error) \
    spelling_find(word, what, table, sizeof((table)[0]), G_N_ELEMENTS(table), error)
