#include "collector/table_loader.h"

#include "base/times.h"
#include "capture/file_records.h"
#include "capture/process_records.h"
#include "capture/runtime_records.h"
#include "capture/unwind_tables.h"

/*
 * A JIT map in a private /tmp vanishes with its process, perhaps before the next cut. Most code is
 * compiled early, so a new process's map is read again at doubling intervals.
 */
#define FIRST_REREAD (125 * MILLISECOND)
#define LAST_REREAD (32 * SECOND)
#define MOST_REREADS 64
/* An interpreter takes about half a mebibyte of maps, and a JVM or Node two or three. */
#define MOST_CACHED_RUNTIMES 16

struct awaited {
    uint64_t id;
    bool is_process;
};

struct reread {
    struct sampled_file sampled;
    int64_t due, interval;
};

void table_loader_init(struct table_loader *loader)
{
    *loader = (struct table_loader){.awaited = g_array_new(FALSE, FALSE, sizeof(struct awaited)),
                                    .rereads = g_array_new(FALSE, FALSE, sizeof(struct reread))};
}

void table_loader_clear(struct table_loader *loader)
{
    g_clear_pointer(&loader->indexer, indexer_free);
    g_clear_pointer(&loader->capture, capture_close);
    g_array_unref(loader->awaited);
    g_array_unref(loader->rereads);
}

static void table_loader_await(struct table_loader *loader, uint64_t id, bool is_process)
{
    const struct awaited awaited = {id, is_process};

    if (is_process || !unwind_table_is_loaded(loader->capture, id))
        g_array_append_val(loader->awaited, awaited);
}

static void table_loader_want_map(struct table_loader *loader, const struct sampled_file *sampled,
                                  bool at_cut)
{
    const bool is_new = process_record_note(loader->capture, sampled->id);
    struct reread reread = {*sampled, time_now(CLOCK_MONOTONIC) + FIRST_REREAD, FIRST_REREAD};

    if (at_cut) {
        indexer_want_file(loader->indexer, sampled);
        table_loader_await(loader, sampled->id, true);
    } else if (is_new && loader->rereads->len < MOST_REREADS) {
        g_array_append_val(loader->rereads, reread);
    }
}

static void table_loader_want_file(struct table_loader *loader, const struct snapshot *snapshot,
                                   struct sampled_file *sampled, bool at_cut)
{
    const bool is_new = file_record_note(loader->capture, sampled->id);

    if (sampled->is_ahead && !is_new)
        return;
    const uint32_t later_pid = file_record_take_pid(loader->capture, sampled->id);

    if (later_pid)
        sampled->pid = later_pid;
    if (is_new || later_pid || at_cut || file_record_take_lack(loader->capture, sampled->id)) {
        snapshot_add_path(snapshot, sampled);
        indexer_want_file(loader->indexer, sampled);
        table_loader_await(loader, sampled->id, false);
    }
}

void table_loader_want(struct table_loader *loader, const struct snapshot *snapshot, bool only_new)
{
    g_autoptr(GArray) files = snapshot_files(snapshot);

    for (guint i = 0; i < files->len; i++) {
        struct sampled_file *sampled = &g_array_index(files, struct sampled_file, i);

        if (sampled->is_process)
            table_loader_want_map(loader, sampled, !only_new);
        else if (!only_new || !unwind_table_is_loaded(loader->capture, sampled->id))
            table_loader_want_file(loader, snapshot, sampled, !only_new);
    }
}

void table_loader_want_kernel(struct table_loader *loader)
{
    const uint64_t vdso = indexer_vdso_id(loader->indexer);

    indexer_want_kernel(loader->indexer);
    file_record_note(loader->capture, vdso);
    table_loader_await(loader, vdso, false);
}

void table_loader_want_runtimes(struct table_loader *loader)
{
    g_autoptr(GArray) ids = indexer_cached_runtimes(loader->indexer);

    for (guint i = 0; i < MIN(ids->len, MOST_CACHED_RUNTIMES); i++)
        table_loader_await(loader, g_array_index(ids, uint64_t, i), false);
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

static struct unwind_source unwind_source_of(const struct index *index)
{
    const uint64_t *bytes = index->header->bytes;

    return (struct unwind_source){.rows = index->sections[SECTION_UNWIND_ROWS],
                                  .row_count =
                                      bytes[SECTION_UNWIND_ROWS] / sizeof(struct unwind_row),
                                  .rules = index->sections[SECTION_RULES],
                                  .rule_count = bytes[SECTION_RULES] / sizeof(struct unwind_rule)};
}

static void table_loader_deliver(struct table_loader *loader, const struct awaited *awaited)
{
    const struct index *index = indexer_file(loader->indexer, awaited->id);

    if (awaited->is_process) {
        process_record_set_jit_map(loader->capture, awaited->id, index != NULL);
    } else if (index) {
        const struct unwind_source source = unwind_source_of(index);

        if (index_runtime(index))
            runtime_record_add(loader->capture, awaited->id, index_runtime(index));
        unwind_table_load(loader->capture, awaited->id, &source);
    } else if (indexer_wants_process(loader->indexer, awaited->id)) {
        file_record_request_pid(loader->capture, awaited->id);
    }
}

void table_loader_advance(struct table_loader *loader, int64_t deadline)
{
    table_loader_reread(loader);
    jobs_wait(indexer_jobs(loader->indexer), deadline);
    for (guint i = loader->awaited->len; i-- > 0;) {
        const struct awaited *awaited = &g_array_index(loader->awaited, struct awaited, i);

        if (!indexer_is_indexing(loader->indexer, awaited->id)) {
            table_loader_deliver(loader, awaited);
            g_array_remove_index_fast(loader->awaited, i);
        }
    }
}
