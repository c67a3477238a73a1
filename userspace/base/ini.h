/*
 * Reads an INI file as people save one: in UTF-8 or UTF-16, with any line ends, spacing and
 * comments. It is not inih, which reports no empty section, cuts long lines and names short, and
 * joins an indented line to the one before.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Called for each key, and with a NULL key for each section's heading. `section` is NULL before the
 * first. Keys come in lower case, with - for _.
 */
typedef bool ini_handler(void *context, const char *section, const char *key, const char *value,
                         GError **error);

/* Fails with a usage error that starts with the path and the line. */
bool ini_read(const char *path, ini_handler *handler, void *context, GError **error);
