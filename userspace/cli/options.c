/*
 * On getopt_long rather than GLib's parser, which takes neither -F99 nor a command without "--",
 * and perf's users type both.
 */
#include "cli/options.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"

#include <getopt.h>

#define PLAIN_WORD 1
#define FIRST_LONG 256

OPTION_SETTER(option_flag)
{
    G_STRUCT_MEMBER(bool, values, option->slot) = true;
    return true;
}

OPTION_SETTER(option_text)
{
    G_STRUCT_MEMBER(const char *, values, option->slot) = text;
    return *text || fail_usage(error, "its value is empty; give a %s", option->value);
}

OPTION_SETTER(option_number)
{
    return number_parse(text, option->least, option->most, G_STRUCT_MEMBER_P(values, option->slot),
                        error);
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
    return amount_set(G_STRUCT_MEMBER_P(values, option->slot), option, text, size_parse, size_text,
                      error);
}

OPTION_SETTER(option_duration)
{
    return amount_set(G_STRUCT_MEMBER_P(values, option->slot), option, text, duration_parse,
                      duration_text, error);
}

static const struct option_group common_group = {
    .options =
        (const struct option_spec[]){
            {"config", 0, "FILE", option_text, .slot = offsetof(struct invocation, config)},
            {"help", 'h', NULL, option_flag, .slot = offsetof(struct invocation, help)},
            {0},
        },
};

static void group_list(GArray *all, const struct option_group *group)
{
    for (const struct option_spec *option = group->options; option->set; option++)
        g_array_append_vals(all, &(struct setting){.group = group, .option = option}, 1);
}

GArray *options_of(const struct command *command)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct setting));

    for (int i = 0; i < OPTION_GROUPS && command->groups[i].group; i++)
        group_list(all, command->groups[i].group);
    group_list(all, &common_group);
    return all;
}

void *options_values(const struct invocation *invocation, const struct option_group *group)
{
    for (int i = 0; i < OPTION_GROUPS; i++)
        if (invocation->command->groups[i].group == group)
            return (char *)invocation->options + invocation->command->groups[i].offset;
    return group == &common_group ? (void *)invocation : NULL;
}

bool options_set(struct invocation *invocation, struct setting setting, GError **error)
{
    if (setting.text)
        setting.text = g_string_chunk_insert(invocation->texts, setting.text);
    g_array_append_val(invocation->settings, setting);
    return setting.option->set(options_values(invocation, setting.group), setting.option,
                               setting.text, error);
}

struct invocation *options_new(const struct command *command)
{
    struct invocation *invocation = g_new(struct invocation, 1);
    g_autoptr(GArray) all = options_of(command);

    *invocation = (struct invocation){.command = command,
                                      .options = g_malloc0(command->size),
                                      .settings = g_array_new(FALSE, FALSE, sizeof(struct setting)),
                                      .texts = g_string_chunk_new(256)};
    for (int i = 0; i < OPTION_GROUPS && command->groups[i].group; i++)
        if (command->groups[i].group->init)
            command->groups[i].group->init(options_values(invocation, command->groups[i].group));
    for (guint i = 0; i < all->len; i++) {
        struct setting setting = g_array_index(all, struct setting, i);

        setting.text = setting.option->initial;
        if (setting.text)
            options_set(invocation, setting, NULL);
    }
    return invocation;
}

void options_free(struct invocation *invocation)
{
    const struct command *command = invocation->command;

    for (int i = 0; i < OPTION_GROUPS && command->groups[i].group; i++)
        if (command->groups[i].group->clear)
            command->groups[i].group->clear(options_values(invocation, command->groups[i].group));
    g_array_unref(invocation->settings);
    g_string_chunk_free(invocation->texts);
    g_free(invocation->options);
    g_free(invocation->words);
    g_free(invocation);
}

static enum option_source source_find(const struct invocation *invocation,
                                      const struct option_group *group, const char *name)
{
    enum option_source source = SOURCE_DEFAULT;

    for (guint i = 0; i < invocation->settings->len; i++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, i);

        if (group ? setting->group == group : !g_strcmp0(setting->option->name, name))
            source = MAX(source, setting->source);
    }
    return source;
}

enum option_source options_source(const struct invocation *invocation, const char *name)
{
    return source_find(invocation, NULL, name);
}

enum option_source options_group_source(const struct invocation *invocation,
                                        const struct option_group *group)
{
    return source_find(invocation, group, NULL);
}

static void getopt_tables(const GArray *all, GString *letters, GArray *longs)
{
    for (guint i = 0; i < all->len; i++) {
        const struct option_spec *option = g_array_index(all, struct setting, i).option;
        const struct option entry = {option->name, option->value ? required_argument : no_argument,
                                     NULL, FIRST_LONG + (int)i};

        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
        if (option->name)
            g_array_append_val(longs, entry);
    }
}

static struct setting setting_for(const GArray *all, int code)
{
    for (guint i = 0; i < all->len; i++) {
        const struct setting setting = g_array_index(all, struct setting, i);

        if (code == FIRST_LONG + (int)i || (code && code == setting.option->letter))
            return setting;
    }
    return (struct setting){0};
}

static bool option_unknown(const struct command *command, const GArray *all, const char *typed,
                           GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *help = g_strdup_printf("see aggprof %s --help", command->name);

    for (guint i = 0; i < all->len && typed[1] == '-'; i++) {
        const char *name = g_array_index(all, struct setting, i).option->name;

        if (name)
            g_ptr_array_add(names, g_strconcat("--", name, NULL));
    }
    g_autofree char *advice = spelling_advice(typed, names, help);
    return fail_usage(error, "%s has no option %s; %s", command->name, typed, advice);
}

/* `word` is the argument in which getopt found `code`. */
static bool option_apply(struct invocation *invocation, const GArray *all, int code,
                         const char *word, GError **error)
{
    const bool refused = code == '?' || code == ':';
    struct setting setting = setting_for(all, refused ? optopt : code);
    const struct option_spec *option = setting.option;
    const bool is_long = g_str_has_prefix(word, "--");
    g_autofree char *typed = is_long ? g_strndup(word, strcspn(word, "="))
                                     : g_strdup_printf("-%c", refused ? optopt : code);

    /* getopt takes abbreviations, but a later option could make one ambiguous. */
    if (!option || (is_long && !g_str_equal(typed + 2, option->name)))
        return option_unknown(invocation->command, all, typed, error);
    if (refused && option->value)
        return fail_usage(error, "%s lacks its value; write %s %s", typed, typed, option->value);
    if (refused)
        return fail_usage(error, "%s takes no value; leave that out", typed);
    setting.text = optarg;
    setting.source = SOURCE_COMMAND_LINE;
    if (options_set(invocation, setting, error))
        return true;
    g_prefix_error(error, "%s: ", typed);
    return false;
}

static bool environment_apply(struct invocation *invocation, const GArray *all, GError **error)
{
    for (guint i = 0; i < all->len; i++) {
        struct setting setting = g_array_index(all, struct setting, i);

        setting.text = setting.option->variable ? g_getenv(setting.option->variable) : NULL;
        setting.source = SOURCE_ENVIRONMENT;
        if (!setting.text || !*setting.text ||
            options_source(invocation, setting.option->name) > setting.source)
            continue;
        if (!options_set(invocation, setting, error))
            return false;
    }
    return true;
}

bool options_parse(struct invocation *invocation, int argc, char **argv, GError **error)
{
    const struct command *command = invocation->command;
    g_autoptr(GArray) all = options_of(command);
    /* A command's own options are left to it, while paths may stand among ours. */
    g_autoptr(GString) letters = g_string_new(command->takes == TAKES_COMMAND ? "+:" : "-:");
    g_autoptr(GArray) longs = g_array_new(TRUE, TRUE, sizeof(struct option));
    bool failed = false;
    int words = 0;

    getopt_tables(all, letters, longs);
    invocation->words = g_new0(char *, argc);
    for (optind = 0; !invocation->help;) {
        const char *word = argv[MAX(optind, 1)];
        const int code = getopt_long(argc, argv, letters->str, (struct option *)longs->data, NULL);

        if (code == -1)
            break;
        if (code == PLAIN_WORD)
            invocation->words[words++] = optarg;
        else if (!failed) /* but go on to the words, as a command changes the exit status */
            failed = !option_apply(invocation, all, code, word, error);
    }
    while (optind < argc)
        invocation->words[words++] = argv[optind++];
    if (failed)
        return false;
    if (words && command->takes == TAKES_NOTHING && !invocation->help)
        return fail_usage(error, "%s takes only options, not '%s'; see aggprof %s --help",
                          command->name, invocation->words[0], command->name);
    return environment_apply(invocation, all, error);
}
