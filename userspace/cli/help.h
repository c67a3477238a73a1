/* A command's --help. Its text comes from the manual pages, which are built into the program. */
#pragma once

#include "cli/options.h"

void help_print(const struct command *command);
