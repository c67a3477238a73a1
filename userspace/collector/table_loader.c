#include "collector/table_loader.h"

#include "base/times.h"
#include "capture/unwind_tables.h"
#include "stack.h"

/*
 * A JIT map in a private /tmp vanishes with its process, perhaps before the next cut. Most code is
 * compiled early, so a new process's map is read again at doubling intervals.
 */
#define FIRST_REREAD (125 * MILLISECOND)
#define LAST_REREAD (32 * SECOND)
#define MOST_REREADS 64

struct reread {
    struct sampled_file sampled;
    int64_t due, interval;
};

void table_loader_init(struct table_loader *loader)
{
    *loader = (struct table_loader){.awaited = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                    .rereads = g_array_new(FALSE, FALSE, sizeof(struct reread))};
}

void table_loader_clear(struct table_loader *loader)
{
    g_clear_pointer(&loader->indexer, indexer_free);
    g_clear_pointer(&loader->capture, capture_close);
    g_array_unref(loader->awaited);
    g_array_unref(loader->rereads);
}

static void table_loader_await(struct table_loader *loader, uint64_t id)
{
    if (!capture_has_table(loader->capture, id))
        g_array_append_val(loader->awaited, id);
}

static void table_loader_want_map(struct table_loader *loader, const struct sampled_file *sampled,
                                  bool is_new, bool at_cut)
{
    struct reread reread = {*sampled, time_now(CLOCK_MONOTONIC) + FIRST_REREAD, FIRST_REREAD};

    reread.sampled.path = NULL;
    if (at_cut) {
        indexer_want_file(loader->indexer, sampled);
        table_loader_await(loader, sampled->id);
    } else if (is_new && loader->rereads->len < MOST_REREADS) {
        g_array_append_val(loader->rereads, reread);
    }
}

void table_loader_want(struct table_loader *loader, const struct snapshot *snapshot, bool only_new)
{
    g_autoptr(GArray) files = snapshot_files(snapshot);

    for (guint i = 0; i < files->len; i++) {
        struct sampled_file *sampled = &g_array_index(files, struct sampled_file, i);
        const bool is_new = capture_know_file(loader->capture, sampled->id);
        const uint32_t witness = capture_take_witness(loader->capture, sampled->id);

        if (witness)
            sampled->pid = witness;
        if (file_is_jit(sampled->id)) {
            table_loader_want_map(loader, sampled, is_new, !only_new);
        } else if (is_new || witness || !only_new) {
            indexer_want_file(loader->indexer, sampled);
            table_loader_await(loader, sampled->id);
        }
    }
}

void table_loader_want_kernel(struct table_loader *loader)
{
    indexer_want_kernel(loader->indexer);
    table_loader_await(loader, FILE_VDSO);
}

int64_t table_loader_deadline(const struct table_loader *loader)
{
    int64_t deadline = jobs_deadline(indexer_jobs(loader->indexer));

    for (guint i = 0; i < loader->rereads->len; i++)
        deadline = MIN(deadline, g_array_index(loader->rereads, struct reread, i).due);
    return deadline;
}

static void table_loader_reread(struct table_loader *loader)
{
    const int64_t now = time_now(CLOCK_MONOTONIC);

    for (guint i = loader->rereads->len; i-- > 0;) {
        struct reread *reread = &g_array_index(loader->rereads, struct reread, i);

        if (now < reread->due)
            continue;
        if (reread->interval > LAST_REREAD ||
            indexer_was_missing(loader->indexer, reread->sampled.id)) {
            g_array_remove_index_fast(loader->rereads, i);
            continue;
        }
        indexer_want_file(loader->indexer, &reread->sampled);
        reread->due = now + reread->interval;
        reread->interval *= 2;
    }
}

static void table_loader_deliver(struct table_loader *loader, uint64_t id)
{
    const struct index *index = indexer_file(loader->indexer, id);

    if (file_is_jit(id))
        capture_note_map(loader->capture, id, index != NULL);
    else if (index)
        capture_load_table(loader->capture, id, index->sections[SECTION_RULES],
                           index->header->bytes[SECTION_RULES] / sizeof(struct unwind_row));
    else if (indexer_wants_witness(loader->indexer, id))
        capture_seek_witness(loader->capture, id);
}

void table_loader_advance(struct table_loader *loader, int64_t deadline)
{
    table_loader_reread(loader);
    jobs_wait(indexer_jobs(loader->indexer), deadline);
    for (guint i = loader->awaited->len; i-- > 0;) {
        const uint64_t id = g_array_index(loader->awaited, uint64_t, i);

        if (!indexer_is_indexing(loader->indexer, id)) {
            table_loader_deliver(loader, id);
            g_array_remove_index_fast(loader->awaited, i);
        }
    }
}
