#include "collector/compactor.h"

#include "base/children.h"
#include "base/error.h"
#include "base/files.h"
#include "host/privileges.h"
#include "index/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define MERGING_MEMORY GIB
#define MERGING_SECONDS 600

static bool merging_confine(void)
{
    return sandbox_enter((struct sandbox_limits){MERGING_MEMORY, MERGING_MEMORY, MERGING_SECONDS});
}

struct compaction compactor_plan(int64_t before)
{
    return (struct compaction){before, COMPACTION_ITEMS, merging_confine,
                               g_ptr_array_new_with_free_func(g_free)};
}

void compactor_run(int directory, const char *path, int64_t before)
{
    const struct compaction compaction = compactor_plan(before);
    g_autoptr(GPtrArray) left = compaction.left;
    g_autoptr(GError) error = NULL;

    if (!compaction_run(&compaction, directory, &error))
        error_say("cannot compact the store %s: %s", path, error->message);
    if (left->len == 1)
        error_say("compaction leaves alone %s/%s", path, (const char *)left->pdata[0]);
    else if (left->len)
        error_say("compaction leaves alone %u files, such as %s/%s", left->len, path,
                  (const char *)left->pdata[0]);
}

static void compactor_start(struct compactor *compactor, struct store *store, int64_t before)
{
    const char *path = store_path(store);
    /* A descriptor of its own, so that the lock goes as soon as we do. */
    auto_close int directory = openat(store_directory(store), ".", O_RDONLY | O_CLOEXEC);

    compactor->child = child_fork("aggprof-compact", directory, STDERR_FILENO);
    if (compactor->child < 0)
        error_say("cannot compact the store %s: %s", path, g_strerror(errno));
    if (compactor->child)
        return;
    (void)!nice(10);
    if (privileges_keep_only(privileges_for_directory(path), NULL))
        compactor_run(directory, path, before);
    _exit(0);
}

void compactor_advance(struct compactor *compactor, struct store *store, int64_t now)
{
    int status = 0;

    if (compactor->child > 0 && !waitpid(compactor->child, &status, WNOHANG))
        return;
    if (WIFSIGNALED(status))
        error_say("cannot compact the store %s: the compactor ended with the signal '%s'; it will "
                  "be tried again in an hour",
                  store_path(store), g_strsignal(WTERMSIG(status)));
    if (compactor->child > 0)
        store_note_compacted(store);
    compactor->child = 0;
    if (compactor->hour == now / HOUR)
        return;
    compactor->hour = now / HOUR;
    if (compaction_is_due(store_listing(store), now))
        compactor_start(compactor, store, now);
}

void compactor_stop(struct compactor *compactor, struct store *store)
{
    if (compactor->child > 0) {
        kill(compactor->child, SIGKILL);
        waitpid(compactor->child, NULL, 0);
        store_note_compacted(store);
    }
}
