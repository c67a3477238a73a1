#include "collector/writer.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "host/privileges.h"
#include "report/metrics.h"

#include <errno.h>

struct writer {
    const struct arguments *arguments;
    struct store *store;
    bool resident;
    char *metrics_folder;
    int metrics_directory;
    bool metrics_failing;
};

static bool metrics_fail(const struct writer *writer, GError **error)
{
    return fail(error, "cannot write the metrics to %s: %s; choose another place with --metrics",
                writer->arguments->metrics, directory_problem(errno));
}

struct writer *writer_open(const struct arguments *arguments, bool resident, GError **error)
{
    g_autoptr(writer_t) writer = g_new0(struct writer, 1);

    *writer =
        (struct writer){.arguments = arguments, .resident = resident, .metrics_directory = -1};
    if (arguments->metrics) {
        writer->metrics_folder = g_path_get_dirname(arguments->metrics);
        writer->metrics_directory = directory_open_writable(writer->metrics_folder, 0755);
        if (writer->metrics_directory < 0) {
            metrics_fail(writer, error);
            return NULL;
        }
    }
    writer->store = store_open(&arguments->store, error);
    return writer->store ? g_steal_pointer(&writer) : NULL;
}

void writer_close(struct writer *writer)
{
    g_clear_pointer(&writer->store, store_close);
    descriptor_close(&writer->metrics_directory);
    g_free(writer->metrics_folder);
    g_free(writer);
}

uint64_t writer_privileges(const struct writer *writer)
{
    return privileges_for_directory(writer->arguments->store.directory) |
           (writer->metrics_folder ? privileges_for_directory(writer->metrics_folder) : 0);
}

static void writer_publish(struct writer *writer, const struct summary *summary)
{
    const struct listing *listing = store_listing(writer->store);
    g_autoptr(GBytes) text = metrics_text(summary, listing->files.length, listing->size);
    g_autoptr(GError) error = NULL;

    if (!file_replace(writer->metrics_directory, path_base(writer->arguments->metrics), text,
                      &(struct file_attributes){.mode = 0644}))
        metrics_fail(writer, &error);
    if (error && !writer->metrics_failing)
        error_report(error);
    writer->metrics_failing = error != NULL;
}

static bool writer_take(void *context, const struct summary *summary, GError **error)
{
    struct writer *writer = context;

    if (!store_write(writer->store, summary, error))
        return false;
    if (writer->metrics_folder)
        writer_publish(writer, summary);
    if (writer->resident)
        store_compact_aside(writer->store);
    return true;
}

struct sink writer_sink(struct writer *writer)
{
    return (struct sink){writer_take, writer};
}

void writer_compact(struct writer *writer)
{
    const int64_t now = time_now(CLOCK_REALTIME);
    g_autoptr(GError) error = NULL;

    if (compaction_is_due(store_listing(writer->store), now) &&
        !store_compact(writer->store, &(struct compaction){now, COMPACTION_ITEMS, NULL}, now,
                       &error))
        error_say("cannot compact the store %s: %s", writer->arguments->store.directory,
                  error->message);
}
