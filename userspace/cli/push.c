/* Hands over to aggprof-push, so that this program links no network library. */
#include "base/error.h"
#include "cli/options.h"

#include <errno.h>
#include <unistd.h>

#define HELPER "aggprof-push"

static OPTION_SETTER(pass_on)
{
    g_ptr_array_add(arguments->passed_on, g_strconcat("--", option->name, "=", text, NULL));
    return true;
}

static int push_run(struct arguments *arguments)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    GPtrArray *words = arguments->passed_on;

    g_ptr_array_insert(words, 0, g_build_filename(folder, HELPER, NULL));
    g_ptr_array_add(words, g_strconcat("--dir=", arguments->store.directory, NULL));
    g_ptr_array_add(words, NULL);
    execv(words->pdata[0], (char **)words->pdata);
    error_say("cannot run %s: %s; install it beside aggprof", (const char *)words->pdata[0],
              g_strerror(errno));
    return STATUS_FAILED;
}

static const struct option_group push_options = {
    "Options",
    (const struct option_spec[]){
        {"url", 0, "URL", pass_on,
         .help = "The Pyroscope server, as in https://profiles.example.org"},
        {"dir", 0, "DIR", option_text, SLOT(store.directory),
         .help = "The store (default $AGGPROF_DIR, else " DEFAULT_STORE ")"},
        {"tenant", 0, "NAME", pass_on, .help = "Sent as X-Scope-OrgID"},
        {"credentials", 0, "FILE", pass_on,
         .help = "A file that holds USER:PASSWORD, or a bearer token"},
        {"ca-file", 0, "FILE", pass_on, .help = "Trust these certificates, and not the system's"},
        {"state", 0, "DIR", pass_on,
         .help = "Where to remember what was accepted (default: push/ in the store)"},
        {"timeout", 0, "DURATION", pass_on, .help = "For each request (default 30s)"},
        {"retry-for", 0, "DURATION", pass_on,
         .help = "How long to go on trying a server that fails (default 30s)"},
        {"max-delay", 0, "DURATION", pass_on,
         .help = "The server's limit on a profile's age (default 1h)"},
        {0},
    },
};

const struct command push_command = {
    .name = "push",
    .summary = "Send new windows to a Pyroscope server",
    .usage = "--url URL [OPTION...]",
    .details =
        "Send the windows that the server has not yet accepted, and exit. Run it from cron or a "
        "timer, as any user who can read the store and write to --state. It prints nothing if all "
        "is well.",
    .examples =
        "  aggprof push --url http://localhost:4040\n"
        "  aggprof push --url https://profiles.example.org --tenant web --credentials token\n",
    .groups = {&push_options},
    .config = CONFIG_ALWAYS,
    .run = push_run,
};
