#include "cli/config.h"

#include "base/error.h"
#include "base/ini.h"
#include "base/spelling.h"
#include "cli/capture_options.h"

#define DEFAULT_CONFIG "/etc/aggprof.conf"

struct config {
    struct invocation *invocation;
    const struct command *const *commands;
    struct capture_options *capture; /* NULL unless the command captures */
    bool takes_events;
    char *filter; /* for all of the file's events */
};

/* Its `option` is NULL if the command has none of that name. */
static struct setting setting_for(const struct command *command, const char *key)
{
    g_autoptr(GArray) all = options_of(command);

    for (guint i = 0; i < all->len; i++) {
        const struct setting *each = &g_array_index(all, struct setting, i);

        if (!g_strcmp0(each->option->name, key))
            return (struct setting){each->group, each->option, NULL, SOURCE_CONFIG};
    }
    return (struct setting){0};
}

static bool key_check(const struct config *config, const char *key, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct command *const *command = config->commands; *command; command++) {
        g_autoptr(GArray) all = options_of(*command);

        for (guint i = 0; i < all->len; i++) {
            const char *name = g_array_index(all, struct setting, i).option->name;

            if (name && !g_str_equal(name, "help") && !g_str_equal(name, "config"))
                g_ptr_array_add(names, (void *)name);
        }
    }
    if (g_ptr_array_find_with_equal_func(names, key, g_str_equal, NULL))
        return true;
    g_autofree char *advice =
        spelling_advice(key, names, "keys are the long options in man aggprof");

    return fail_usage(error, "unknown key '%s'; %s", key, advice);
}

static bool was_given(const struct config *config, const char *name)
{
    return options_source(config->invocation, name) > SOURCE_CONFIG;
}

static bool key_is_overruled(const struct config *config, const char *key)
{
    const bool scope = config->capture && (g_str_equal(key, "pid") || g_str_equal(key, "cgroup"));

    if (g_str_equal(key, "filter") && !config->takes_events)
        return true;
    return was_given(config, key) ||
           (scope && (config->capture->whole_machine || was_given(config, "pid") ||
                      was_given(config, "cgroup")));
}

static bool value_apply(struct config *config, struct setting setting, const char *value,
                        GError **error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    if (setting.option->value) {
        setting.text = value;
        return options_set(config->invocation, setting, error);
    }
    const int found = *value ? SPELLING_FIND(value, "answer", words, error) : 1;

    return found >= 0 && (found % 2 == 0 || options_set(config->invocation, setting, error));
}

/* For what goes into the request by another way than its option's setter. */
static void config_note(struct config *config, const char *key)
{
    const struct setting setting = setting_for(config->invocation->command, key);

    g_array_append_val(config->invocation->settings, setting);
}

static bool key_apply(struct config *config, const char *key, const char *value, GError **error)
{
    const struct command *command = config->invocation->command;
    const struct setting setting = setting_for(command, key);

    if (!key_check(config, key, error))
        return false;
    if (!setting.option || key_is_overruled(config, key) ||
        (command->ignores && command->ignores(key, value)))
        return true;
    if (g_str_equal(key, "filter")) {
        config_note(config, key);
        request_join_filter(&config->filter, value);
        return true;
    }
    if (value_apply(config, setting, value, error))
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
    struct config *config = context;
    const char *event = section ? section_event(section) : NULL;

    if (section && !event && g_ascii_strcasecmp(section, "aggprof"))
        return fail_usage(
            error, "unknown section [%s]; write [event NAME], or [aggprof] for the other keys",
            section);
    if (!event)
        return !key || key_apply(config, key, value, error);
    if (key && !key_check(config, key, error))
        return false;
    if (key && !g_str_equal(key, "filter"))
        return fail_usage(
            error, "an event's section can have only a filter; move %s above the first section",
            key);
    if (!config->takes_events || (key && was_given(config, "filter")))
        return true;
    config_note(config, "event");
    if (!key)
        return request_name_events(&config->capture->request, event, error);
    request_add_filter(&config->capture->request, value);
    return true;
}

static const char *config_path(const struct invocation *invocation)
{
    const char *inherited = g_getenv("AGGPROF_CONFIG");

    if (invocation->config || invocation->command->config != CONFIG_ALWAYS)
        return invocation->config;
    if (inherited && *inherited)
        return inherited;
    return g_file_test(DEFAULT_CONFIG, G_FILE_TEST_EXISTS) ? DEFAULT_CONFIG : NULL;
}

bool config_apply(struct invocation *invocation, const struct command *const *commands,
                  GError **error)
{
    const char *path = config_path(invocation);
    struct config config = {invocation, commands, options_values(invocation, &capture_group), false,
                            NULL};

    config.takes_events = config.capture && !was_given(&config, "event");
    const bool read = !path || ini_read(path, line_apply, &config, error);

    if (read && config.takes_events)
        request_filter_all(&config.capture->request, config.filter);
    g_free(config.filter);
    return read;
}
