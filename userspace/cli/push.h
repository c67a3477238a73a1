/* The options of push, which aggprof hands on to aggprof-push. Both parse them by one table. */
#pragma once

#include "cli/options.h"

struct push_options {
    const char *url, *tenant, *credentials, *ca_file;
    const char *directory, *state;
    int64_t timeout, retry_for, max_delay;
};

extern const struct command push_command;
