/* The groups of options of the commands that use a store. */
#pragma once

#include "cli/options.h"

extern const struct option_group directory_group; /* a const char * */
extern const struct option_group limits_group;    /* a struct store_limits */
extern const struct option_group metrics_group;   /* a const char * */
extern const struct option_group json_group;      /* a bool: whether to print JSON, and not text */

/* For commands with the last: the formats that only queries have are meant for those. */
bool store_options_ignore_format(const char *key, const char *value);
