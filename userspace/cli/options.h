/*
 * The option parser. Options come in groups, each of which fills a struct of its own, and a
 * command's options are a struct of its groups. What they mean is written once, in the manual
 * page, from which --help is printed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct option_spec {
    const char *name; /* NULL if it has only a letter */
    char letter;
    const char *value; /* what to call its value; NULL for a flag */
    /* `values` is its group's struct. Errors need not name the option. */
    bool (*set)(void *values, const struct option_spec *option, const char *text, GError **error);
    size_t slot;          /* for the setter: an offset in that struct, or its own number */
    int64_t least, most;  /* for numbers, sizes and durations */
    const char *initial;  /* its default, as it would be typed */
    const char *variable; /* of the environment, which overrides the config file */
};

#define OPTION_SETTER(name)                                                               \
    bool name(G_GNUC_UNUSED void *values, G_GNUC_UNUSED const struct option_spec *option, \
              G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)

/* These fill a bool, a const char * and an int64_t. */
OPTION_SETTER(option_flag);
OPTION_SETTER(option_text);
OPTION_SETTER(option_number);
OPTION_SETTER(option_size);
OPTION_SETTER(option_duration);

struct option_group {
    const char *heading;               /* of its part of the manual page */
    const struct option_spec *options; /* ends with an empty one */
    void (*init)(void *values);        /* these two may be NULL; the struct starts as zeros */
    void (*clear)(void *values);
};

#define OPTION_GROUPS 8

struct invocation;

struct command {
    const char *name;
    const char *summary;  /* one line */
    const char *usage;    /* what follows the name */
    const char *examples; /* lines */
    size_t size;          /* of its options */
    struct {
        const struct option_group *group;
        size_t offset; /* of the group's struct in them */
    } groups[OPTION_GROUPS];
    enum {
        TAKES_NOTHING,
        TAKES_PATHS,
        TAKES_COMMAND
    } takes;
    enum {
        CONFIG_IF_NAMED,
        CONFIG_ALWAYS
    } config;
    /* Whether a line of the config file is meant for another command's option of the same name. */
    bool (*ignores)(const char *key, const char *value);
    int (*run)(void *options, const struct invocation *invocation); /* returns the exit status */
};

/* A later one overrides an earlier. */
enum option_source {
    SOURCE_DEFAULT,
    SOURCE_CONFIG,
    SOURCE_ENVIRONMENT,
    SOURCE_COMMAND_LINE
};

/* One use of an option. */
struct setting {
    const struct option_group *group;
    const struct option_spec *option;
    const char *text;
    enum option_source source;
};

/* A command with all that it was given. */
typedef struct invocation {
    const struct command *command;
    void *options;
    char **words;     /* what is not an option: paths, or a command to run */
    GArray *settings; /* of struct setting, in order */
    GStringChunk *texts;
    bool help;
    const char *config;
} invocation_t;

struct invocation *options_new(const struct command *command);
void options_free(struct invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(invocation_t, options_free)

/* Takes `argv`, from the command's name on, and then the environment. Fails with a usage error. */
bool options_parse(struct invocation *invocation, int argc, char **argv, GError **error);

/* A setting without a text or source for each of the command's options. */
GArray *options_of(const struct command *command);

/* Calls the option's setter, and keeps the setting with a copy of its text. */
bool options_set(struct invocation *invocation, struct setting setting, GError **error);

/* The struct that a group fills, or NULL if the command lacks that group. */
void *options_values(const struct invocation *invocation, const struct option_group *group);

/* Where an option, or any of a group's, was set. */
enum option_source options_source(const struct invocation *invocation, const char *name);
enum option_source options_group_source(const struct invocation *invocation,
                                        const struct option_group *group);
