/* Makes names from the profiled system safe to show. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* False for control characters, and those that reorder text or break its lines. */
bool printable_letter(gunichar letter);

/*
 * A copy of `text` that is valid UTF-8 and stays on one line. Control characters, and those that
 * reorder text, are written as \x1b or \u202e. The caller frees it.
 */
char *printable(const char *text);

/* How many terminal columns printable text takes. */
int printable_width(const char *text);
