#include "cli/config.h"

#include "base/error.h"
#include "base/ini.h"
#include "base/spelling.h"

struct reading {
    const struct command *command;
    const struct command *const *commands;
    struct arguments *arguments;
    bool takes_events;
    char *filter; /* for all of the file's events */
};

static const struct option_spec *option_in(const struct command *command, const char *name)
{
    g_autoptr(GPtrArray) options = options_of(command);

    for (guint i = 0; i < options->len; i++)
        if (!g_strcmp0(((const struct option_spec *)options->pdata[i])->name, name))
            return options->pdata[i];
    return NULL;
}

static bool key_is_allowed(const char *key)
{
    return key && !g_str_equal(key, "help") && !g_str_equal(key, "config");
}

static bool key_check(const struct reading *reading, const char *key, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct command *const *command = reading->commands; *command; command++) {
        g_autoptr(GPtrArray) options = options_of(*command);

        for (guint i = 0; i < options->len; i++) {
            const char *name = ((const struct option_spec *)options->pdata[i])->name;

            if (key_is_allowed(name))
                g_ptr_array_add(names, (void *)name);
        }
    }
    if (g_ptr_array_find_with_equal_func(names, key, g_str_equal, NULL))
        return true;
    g_autofree char *advice =
        spelling_advice(key, names, "keys are the long options in man aggprof");

    return fail_usage(error, "unknown key '%s'; %s", key, advice);
}

static bool was_given(const struct arguments *arguments, const char *name)
{
    return g_ptr_array_find_with_equal_func(arguments->given, name, g_str_equal, NULL);
}

static bool key_is_overruled(const struct arguments *arguments, const char *key)
{
    const bool scope = g_str_equal(key, "pid") || g_str_equal(key, "cgroup");

    return was_given(arguments, key) ||
           (scope && (arguments->whole_machine || was_given(arguments, "pid") ||
                      was_given(arguments, "cgroup")));
}

/* A query has a --pid, --cgroup and --event of its own, but in the file they are the capture's. */
static const struct option_spec *option_for_key(const struct reading *reading, const char *key)
{
    const struct option_spec *option = option_in(reading->command, key);
    const struct option_spec *capturing = option_group_find(&capture_options, key);

    return !capturing ||
                   (option && option->set == capturing->set && option->slot == capturing->slot)
               ? option
               : NULL;
}

static bool flag_apply(struct arguments *arguments, const struct option_spec *option,
                       const char *value, GError **error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    const int found = *value ? SPELLING_FIND(value, "answer", words, error) : 1;

    return found >= 0 && (found % 2 == 0 || option_set(arguments, option, NULL, error));
}

static bool key_apply(struct reading *reading, const char *key, const char *value, GError **error)
{
    struct arguments *arguments = reading->arguments;
    const struct option_spec *option = option_for_key(reading, key);

    if (!key_check(reading, key, error))
        return false;
    if (!option || key_is_overruled(arguments, key) ||
        (g_str_equal(key, "filter") && !reading->takes_events))
        return true;
    if (g_str_equal(key, "filter")) {
        request_join_filter(&reading->filter, value);
        return true;
    }
    if (option->value
            ? option_set(arguments, option, g_string_chunk_insert(arguments->texts, value), error)
            : flag_apply(arguments, option, value, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

/* What follows the word "event" in a section's name, or NULL. */
static const char *section_event(const char *section)
{
    const size_t length = strlen("event");

    return !g_ascii_strncasecmp(section, "event", length) && g_ascii_isspace(section[length])
               ? section + length + strspn(section + length, " \t")
               : NULL;
}

static bool line_apply(void *context, const char *section, const char *key, const char *value,
                       GError **error)
{
    struct reading *reading = context;
    const char *event = section ? section_event(section) : NULL;

    if (section && !event && g_ascii_strcasecmp(section, "aggprof"))
        return fail_usage(
            error, "unknown section [%s]; write [event NAME], or [aggprof] for the other keys",
            section);
    if (!event)
        return !key || key_apply(reading, key, value, error);
    if (key && !g_str_equal(key, "filter"))
        return key_check(reading, key, error) &&
               fail_usage(
                   error,
                   "an event's section can have only a filter; move %s above the first section",
                   key);
    if (!reading->takes_events || (key && was_given(reading->arguments, "filter")))
        return true;
    reading->arguments->shapes_capture = true;
    if (!key)
        return request_name_events(&reading->arguments->request, event, error);
    request_add_filter(&reading->arguments->request, value);
    return true;
}

bool config_apply(const struct command *command, const struct command *const *commands,
                  struct arguments *arguments, GError **error)
{
    const char *inherited = g_getenv("AGGPROF_CONFIG");
    const char *path = arguments->config                                 ? arguments->config
                       : command->config != CONFIG_ALWAYS                ? NULL
                       : inherited && *inherited                         ? inherited
                       : g_file_test(DEFAULT_CONFIG, G_FILE_TEST_EXISTS) ? DEFAULT_CONFIG
                                                                         : NULL;
    struct reading reading = {command, commands, arguments, false, NULL};

    reading.takes_events = option_for_key(&reading, "event") && !was_given(arguments, "event");
    if (path && !ini_read(path, line_apply, &reading, error)) {
        g_free(reading.filter);
        return false;
    }
    arguments->shapes_capture |= reading.filter != NULL;
    if (reading.takes_events)
        request_filter_all(&arguments->request, reading.filter);
    g_free(reading.filter);
    return true;
}
