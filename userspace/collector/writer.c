#include "collector/writer.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "host/privileges.h"
#include "report/metrics.h"

#include <errno.h>

struct keeper {
    const struct arguments *arguments;
    struct store *store;
    bool resident;
    char *metrics_folder;
    int metrics_directory;
    bool metrics_failing;
};

static bool metrics_fail(const struct keeper *keeper, GError **error)
{
    return fail(error, "cannot write the metrics to %s: %s; choose another place with --metrics",
                keeper->arguments->metrics, directory_trouble(errno));
}

struct keeper *keeper_open(const struct arguments *arguments, bool resident, GError **error)
{
    g_autoptr(keeper_t) keeper = g_new0(struct keeper, 1);

    *keeper =
        (struct keeper){.arguments = arguments, .resident = resident, .metrics_directory = -1};
    if (arguments->metrics) {
        keeper->metrics_folder = g_path_get_dirname(arguments->metrics);
        keeper->metrics_directory = directory_open_writable(keeper->metrics_folder, 0755);
        if (keeper->metrics_directory < 0) {
            metrics_fail(keeper, error);
            return NULL;
        }
    }
    keeper->store = store_open(&arguments->store, error);
    return keeper->store ? g_steal_pointer(&keeper) : NULL;
}

void keeper_close(struct keeper *keeper)
{
    g_clear_pointer(&keeper->store, store_close);
    descriptor_close(&keeper->metrics_directory);
    g_free(keeper->metrics_folder);
    g_free(keeper);
}

uint64_t keeper_privileges(const struct keeper *keeper)
{
    return privileges_for_directory(keeper->arguments->store.directory) |
           (keeper->metrics_folder ? privileges_for_directory(keeper->metrics_folder) : 0);
}

static void keeper_publish(struct keeper *keeper, const struct summary *summary)
{
    const struct shelf *shelf = store_shelf(keeper->store);
    g_autoptr(GBytes) text = metrics_text(summary, shelf->files.length, shelf->size);
    g_autoptr(GError) error = NULL;

    if (!file_replace(keeper->metrics_directory, path_base(keeper->arguments->metrics), text,
                      &(struct file_attributes){.mode = 0644}))
        metrics_fail(keeper, &error);
    if (error && !keeper->metrics_failing)
        error_report(error);
    keeper->metrics_failing = error != NULL;
}

static bool keeper_take(void *context, const struct summary *summary, GError **error)
{
    struct keeper *keeper = context;

    if (!store_write(keeper->store, summary, error))
        return false;
    if (keeper->metrics_folder)
        keeper_publish(keeper, summary);
    if (keeper->resident)
        store_compact_aside(keeper->store);
    return true;
}

struct sink keeper_sink(struct keeper *keeper)
{
    return (struct sink){keeper_take, keeper};
}

void keeper_tidy(struct keeper *keeper)
{
    const int64_t now = when_now(CLOCK_REALTIME);
    g_autoptr(GError) error = NULL;

    if (compaction_is_due(store_shelf(keeper->store), now) &&
        !store_compact(keeper->store, &(struct compaction){now, COMPACTION_ITEMS, NULL}, now,
                       &error))
        error_say("cannot compact the store %s: %s", keeper->arguments->store.directory,
                  error->message);
}
