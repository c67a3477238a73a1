/* Signals are read from a descriptor, so that none can interrupt a cut. */
#pragma once

#include <glib.h>

/*
 * Blocks SIGINT, SIGTERM, SIGHUP and SIGUSR1, and returns a descriptor from which they are read.
 * Children that are forked afterwards inherit the blocking.
 */
int signals_open(GError **error);
