/*
 * On getopt_long rather than GLib's parser, which takes neither -F99 nor a command without "--",
 * and perf's users type both.
 */
#include "cli/options.h"
#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "collector/workload.h"

#include <getopt.h>

#define PLAIN_WORD 1
#define FIRST_LONG 256

OPTION_SETTER(option_flag)
{
    G_STRUCT_MEMBER(bool, arguments, option->slot) = true;
    return true;
}

OPTION_SETTER(option_text)
{
    G_STRUCT_MEMBER(const char *, arguments, option->slot) = text;
    return *text || fail_usage(error, "its value is empty; give a %s", option->value);
}

OPTION_SETTER(option_number)
{
    return number_parse(text, option->least, option->most,
                        G_STRUCT_MEMBER_P(arguments, option->slot), error);
}

static bool amount_set(int64_t *slot, const struct option_spec *option, const char *text,
                       bool (*parse)(const char *, int64_t *, GError **), char *(*show)(uint64_t),
                       GError **error)
{
    if (!parse(text, slot, error))
        return false;
    if (*slot >= option->least && *slot <= option->most)
        return true;
    const bool small = *slot < option->least;
    g_autofree char *bound = show(small ? option->least : option->most);
    return fail_usage(error, "'%s' is too %s; give at %s %s", text, small ? "little" : "much",
                      small ? "least" : "most", bound);
}

OPTION_SETTER(option_size)
{
    return amount_set(G_STRUCT_MEMBER_P(arguments, option->slot), option, text, size_parse,
                      size_text, error);
}

OPTION_SETTER(option_duration)
{
    return amount_set(G_STRUCT_MEMBER_P(arguments, option->slot), option, text, duration_parse,
                      duration_text, error);
}

static const struct option_spec help_option = {"help",     'h', NULL, option_flag,
                                               SLOT(help), 0,   0,    NULL};

const struct option_spec config_option = {"config",     0, "FILE", option_text,
                                          SLOT(config), 0, 0,      "Take options from this file"};

const struct option_spec *option_group_find(const struct option_group *group, const char *name)
{
    for (const struct option_spec *option = group->options; option->set; option++)
        if (!g_strcmp0(option->name, name))
            return option;
    return NULL;
}

bool option_set(struct arguments *arguments, const struct option_spec *option, const char *text,
                GError **error)
{
    for (const struct option_spec *each = capture_options.options; each->set; each++)
        arguments->shapes_capture |= each == option;
    return option->set(arguments, option, text, error);
}

GPtrArray *options_of(const struct command *command)
{
    GPtrArray *all = g_ptr_array_new();

    for (int i = 0; i < OPTION_GROUPS && command->groups[i]; i++)
        for (const struct option_spec *option = command->groups[i]->options; option->set; option++)
            g_ptr_array_add(all, (void *)option);
    g_ptr_array_add(all, (void *)&config_option);
    g_ptr_array_add(all, (void *)&help_option);
    return all;
}

static void getopt_tables(const GPtrArray *options, GString *letters, GArray *longs)
{
    for (guint i = 0; i < options->len; i++) {
        const struct option_spec *option = options->pdata[i];
        const struct option entry = {option->name, option->value ? required_argument : no_argument,
                                     NULL, FIRST_LONG + (int)i};

        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
        if (option->name)
            g_array_append_val(longs, entry);
    }
}

static const struct option_spec *option_for(const GPtrArray *options, int code)
{
    for (guint i = 0; i < options->len; i++) {
        const struct option_spec *option = options->pdata[i];

        if (code == FIRST_LONG + (int)i || (code && code == option->letter))
            return option;
    }
    return NULL;
}

static bool option_unknown(const struct command *command, const GPtrArray *options,
                           const char *typed, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *help = g_strdup_printf("see aggprof %s --help", command->name);

    for (guint i = 0; i < options->len && typed[1] == '-'; i++) {
        const struct option_spec *option = options->pdata[i];

        if (option->name)
            g_ptr_array_add(names, g_strconcat("--", option->name, NULL));
    }
    g_autofree char *advice = spelling_advice(typed, names, help);
    return fail_usage(error, "%s has no option %s; %s", command->name, typed, advice);
}

/* `word` is the argument in which getopt found `code`. */
static bool option_apply(const struct command *command, const GPtrArray *options, int code,
                         const char *word, struct arguments *arguments, GError **error)
{
    const bool refused = code == '?' || code == ':';
    const struct option_spec *option = option_for(options, refused ? optopt : code);
    const bool is_long = g_str_has_prefix(word, "--");
    g_autofree char *typed = is_long ? g_strndup(word, strcspn(word, "="))
                                     : g_strdup_printf("-%c", refused ? optopt : code);

    /* getopt takes abbreviations, but a later option could make one ambiguous and break a script.
     */
    if (!option || (is_long && !g_str_equal(typed + 2, option->name)))
        return option_unknown(command, options, typed, error);
    if (refused && option->value)
        return fail_usage(error, "%s lacks its value; write %s %s", typed, typed, option->value);
    if (refused)
        return fail_usage(error, "%s takes no value; leave that out", typed);
    if (option->name)
        g_ptr_array_add(arguments->given, (void *)option->name);
    if (option_set(arguments, option, optarg, error))
        return true;
    g_prefix_error(error, "%s: ", typed);
    return false;
}

bool options_parse(const struct command *command, int argc, char **argv,
                   struct arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) options = options_of(command);
    /* A command's own options are left to it, while paths may stand among ours. */
    g_autoptr(GString) letters = g_string_new(command->takes == TAKES_COMMAND ? "+:" : "-:");
    g_autoptr(GArray) longs = g_array_new(TRUE, TRUE, sizeof(struct option));
    bool failed = false;
    int words = 0;

    getopt_tables(options, letters, longs);
    arguments->words = g_new0(char *, argc);
    for (optind = 0; !arguments->help;) {
        const char *word = argv[MAX(optind, 1)];
        const int code = getopt_long(argc, argv, letters->str, (struct option *)longs->data, NULL);

        if (code == -1)
            break;
        if (code == PLAIN_WORD)
            arguments->words[words++] = optarg;
        else if (!failed) /* but go on to the words, as a command changes the exit status */
            failed = !option_apply(command, options, code, word, arguments, error);
    }
    while (optind < argc)
        arguments->words[words++] = argv[optind++];
    if (failed)
        return false;
    arguments->shaped_by_flag = arguments->shapes_capture;
    if (words && command->takes == TAKES_NOTHING && !arguments->help)
        return fail_usage(error, "%s takes only options, not '%s'; see aggprof %s --help",
                          command->name, arguments->words[0], command->name);
    return true;
}

int options_report(const struct command *command, const struct arguments *arguments,
                   const GError *error)
{
    const int status = error_report(error);

    return status == STATUS_FAILED && command->takes == TAKES_COMMAND && arguments->words[0]
               ? STATUS_OWN_FAILURE
               : status;
}
