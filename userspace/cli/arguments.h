/* Everything that can be said on a command line, once it has been checked. */
#pragma once

#include "events/request.h"
#include "report/report.h"
#include "store/filename.h"
#include "store/store.h"

#define DEFAULT_STORE "/var/lib/aggprof"
#define DEFAULT_CACHE "/var/cache/aggprof"
#define DEFAULT_RECORDING "profile.aggprof"
#define UNSET INT64_MIN

struct arguments {
    char **words; /* what is not an option: paths, or a command */
    bool help;
    const char *config;
    GPtrArray *given;    /* names of the options that the command line or the environment has set */
    GStringChunk *texts; /* values from the config file */
    GPtrArray *passed_on; /* for aggprof-push */
    const char *output;
    const struct format *format;

    struct request request;
    bool whole_machine;
    bool shapes_capture; /* a capture option was given */
    bool shaped_by_flag; /* and on the command line */
    const char *pin;     /* NULL unless one was named */
    bool start;
    const char *cache; /* NULL unless one was named */
    int64_t duration;
    bool quiet;

    struct store_options store;
    const char *metrics;
    bool all;

    int64_t now;
    struct span range; /* either end may be UNSET */
    const char *event;
    struct selection selection;
    struct grouping by;
    int order; /* an enum order, or -1 */
    int64_t top, step;
    bool lines;
    GPtrArray *debug_directories;

    struct span base_range;
    int normalization; /* an enum normalization, or -1 */
    double fail_above; /* negative unless it was given */
};

/* Sets the defaults, from the environment too. */
void arguments_init(struct arguments *arguments);
void arguments_clear(struct arguments *arguments);
