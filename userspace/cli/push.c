/* Hands over to aggprof-push, so that this program links no network library. */
#include "cli/push.h"

#include "base/error.h"
#include "cli/store_options.h"
#include "query/selection.h"

#include <errno.h>
#include <unistd.h>

#define HELPER "aggprof-push"
#define SLOT(field) .slot = offsetof(struct push_options, field)

static int push_run(G_GNUC_UNUSED void *options, const struct invocation *invocation)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(words, g_build_filename(folder, HELPER, NULL));
    for (guint i = 0; i < invocation->settings->len; i++) {
        const struct setting *setting = &g_array_index(invocation->settings, struct setting, i);

        g_ptr_array_add(words, g_strconcat("--", setting->option->name, "=", setting->text, NULL));
    }
    g_ptr_array_add(words, NULL);
    execv(words->pdata[0], (char **)words->pdata);
    error_say("cannot run %s: %s; install it beside aggprof", (const char *)words->pdata[0],
              g_strerror(errno));
    return STATUS_FAILED;
}

static bool push_ignores(const char *key, const char *value)
{
    return g_str_equal(key, "state") && selection_state_find(value, NULL);
}

static const struct option_group push_group = {
    "Server",
    .options =
        (const struct option_spec[]){
            {"url", 0, "URL", option_text, SLOT(url)},
            {"tenant", 0, "NAME", option_text, SLOT(tenant)},
            {"credentials", 0, "FILE", option_text, SLOT(credentials)},
            {"ca-file", 0, "FILE", option_text, SLOT(ca_file)},
            {"state", 0, "DIR", option_text, SLOT(state)},
            {"timeout", 0, "DURATION", option_duration, SLOT(timeout), 0, INT64_MAX, "30s"},
            {"retry-for", 0, "DURATION", option_duration, SLOT(retry_for), 0, INT64_MAX, "30s"},
            {"max-delay", 0, "DURATION", option_duration, SLOT(max_delay), 0, INT64_MAX, "1h"},
            {0},
        },
};

const struct command push_command = {
    .name = "push",
    .summary = "Send new windows to a Pyroscope server",
    .usage = "--url URL [OPTION...]",
    .examples =
        "  aggprof push --url http://localhost:4040\n"
        "  aggprof push --url https://profiles.example.org --tenant web --credentials token\n",
    .size = sizeof(struct push_options),
    .groups = {{&push_group, 0}, {&directory_group, offsetof(struct push_options, directory)}},
    .ignores = push_ignores,
    .config = CONFIG_ALWAYS,
    .run = push_run,
};
