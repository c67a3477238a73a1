/* The groups of options that the commands which capture share. */
#pragma once

#include "cli/options.h"
#include "events/request.h"

struct capture_options {
    struct request request;
    bool whole_machine;
};

extern const struct option_group capture_group;  /* a struct capture_options */
extern const struct option_group interval_group; /* the same struct */
extern const struct option_group cache_group;    /* a struct cache_options */
extern const struct option_group pin_group;      /* a const char * */

/* These check the options against each other, and fill in the defaults. */
bool capture_options_complete(struct capture_options *options, GError **error);
/* For a capture that is left running. `window` is the default. */
bool capture_options_complete_continuous(struct capture_options *options, int64_t window,
                                         GError **error);

/* The time between collects that is assumed. */
#define DEFAULT_INTERVAL (5 * MINUTE)
