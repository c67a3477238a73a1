/* The config file: long options as keys, and a section for each event that has a filter. */
#pragma once

#include "cli/options.h"

/*
 * After the command line has been parsed: sets what neither that nor the environment has. A key of
 * another of `commands` is passed over. Fails with a usage error that gives the line.
 */
bool config_apply(struct invocation *invocation, const struct command *const *commands,
                  GError **error);
