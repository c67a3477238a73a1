#include "base/error.h"
#include "cli/options.h"

#include <errno.h>
#include <unistd.h>

static char *listing_text(const struct listing *listing)
{
    g_autofree char *files = number_text(listing->files.length);
    g_autofree char *size = size_text(listing->size);

    return g_strdup_printf("%s file%s (%s)", files, listing->files.length == 1 ? "" : "s", size);
}

static bool compact_work(const struct arguments *arguments, GPtrArray *damaged, GError **error)
{
    const struct compaction compaction = {arguments->all ? INT64_MAX : arguments->now,
                                          COMPACTION_ITEMS, damaged};

    if (access(arguments->store.directory, F_OK))
        return fail(error, "cannot compact the store %s: %s; name it with --dir",
                    arguments->store.directory, g_strerror(errno));
    g_autoptr(store_t) store = store_open(&arguments->store, error);
    g_autofree char *before = store ? listing_text(store_listing(store)) : NULL;

    if (!store || !store_compact(store, &compaction, arguments->now, error))
        return false;
    g_autofree char *after = listing_text(store_listing(store));

    if (isatty(STDERR_FILENO))
        error_say("the store had %s, and now has %s", before, after);
    return true;
}

static int compact_run(struct arguments *arguments)
{
    g_autoptr(GPtrArray) damaged = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;

    if (!compact_work(arguments, damaged, &error))
        return error_report(error);
    for (guint i = 0; i < damaged->len; i++)
        error_say("skipped %s/%s", arguments->store.directory, (const char *)damaged->pdata[i]);
    return damaged->len ? STATUS_SKIPPED : STATUS_DONE;
}

static const struct option_group compact_options = {
    "Options",
    (const struct option_spec[]){
        {"all", 0, NULL, option_flag, SLOT(all), .help = "Include the current hour"},
        {0},
    },
};

const struct command compact_command = {
    .name = "compact",
    .summary = "Compact and expire the store now",
    .usage = "[OPTION...]",
    .details = "Merge each hour's summaries into one file, which loses nothing, and delete what is "
               "past the store's size or age. Writers do both by themselves.",
    .examples = "  sudo aggprof compact --all\n"
                "  aggprof compact --dir /srv/hosts/db1 --max-age 90d --max-size 5G\n",
    .groups = {&compact_options, &store_options},
    .config = CONFIG_ALWAYS,
    .run = compact_run,
};
