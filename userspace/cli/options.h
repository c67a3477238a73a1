/* Options are tables, and both parsing and --help follow them. */
#pragma once

#include "cli/arguments.h"

struct option_spec {
    const char *name;
    char letter;
    const char *value; /* what to call its value; NULL for a flag */
    /* Errors need not name the option. */
    bool (*set)(struct arguments *arguments, const struct option_spec *option, const char *text,
                GError **error);
    size_t slot;         /* for the setter: an offset in struct arguments, or its own number */
    int64_t least, most; /* for numbers, sizes and durations */
    const char *help;
};

struct option_group {
    const char *title;
    const struct option_spec *options; /* ends with an empty one */
};

extern const struct option_group capture_options, cache_options, store_options, metrics_options,
    pin_options, interval_options, query_options, inspect_options;

const struct option_spec *option_group_find(const struct option_group *group, const char *name);

/* Calls its setter, and notes whether it shapes the capture. */
bool option_set(struct arguments *arguments, const struct option_spec *option, const char *text,
                GError **error);

#define SLOT(field) offsetof(struct arguments, field)
#define OPTION_SETTER(name)                                                                   \
    bool name(G_GNUC_UNUSED struct arguments *arguments,                                      \
              G_GNUC_UNUSED const struct option_spec *option, G_GNUC_UNUSED const char *text, \
              G_GNUC_UNUSED GError **error)

OPTION_SETTER(option_flag);
OPTION_SETTER(option_text);
OPTION_SETTER(option_number);
OPTION_SETTER(option_size);
OPTION_SETTER(option_duration);
OPTION_SETTER(option_time);

#define OPTION_GROUPS 7

struct command {
    const char *name;
    const char *summary;  /* one line */
    const char *usage;    /* what follows the name */
    const char *details;  /* a paragraph */
    const char *examples; /* lines */
    const struct option_group *groups[OPTION_GROUPS];
    enum {
        TAKES_NOTHING,
        TAKES_PATHS,
        TAKES_COMMAND
    } takes;
    enum {
        CONFIG_IF_NAMED,
        CONFIG_ALWAYS
    } config;
    int (*run)(struct arguments *arguments); /* returns the exit status */
};

extern const struct command record_command, daemon_command, start_command, collect_command,
    stop_command, status_command, push_command, top_command, dump_command, diff_command,
    compact_command, check_command;

/* Its groups' options, and those that all commands have. */
GPtrArray *options_of(const struct command *command);
extern const struct option_spec config_option;

/* `argv` starts at the command's name. Fails with a usage error. */
bool options_parse(const struct command *command, int argc, char **argv,
                   struct arguments *arguments, GError **error);

/* Prints `error`, and returns the exit status: with a command to run, a failure has its own. */
int options_report(const struct command *command, const struct arguments *arguments,
                   const GError *error);

void options_print_help(const struct command *command);
