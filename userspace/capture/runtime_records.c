#include "capture/runtime_records.h"
#include "capture/handle.h"
#include "records.h"

/* Keeps those whose file still has its unwind table. */
static void runtime_records_prune(struct capture *capture)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct runtime));

    for (uint32_t i = 0; i < RUNTIME_RECORDS; i++) {
        const struct runtime *runtime = record_table_at(&capture->runtimes, i);
        const struct file_record *file =
            runtime ? record_table_find(&capture->files, runtime->id) : NULL;

        if (file && file->unwind.bits)
            g_array_append_vals(kept, runtime, 1);
    }
    record_table_clear(&capture->runtimes);
    for (guint i = 0; i < kept->len; i++)
        record_table_add(&capture->runtimes, &g_array_index(kept, struct runtime, i));
}

void runtime_record_add(struct capture *capture, uint64_t file, const struct runtime *runtime)
{
    struct runtime record = *runtime;

    if (runtime_record_exists(capture, file))
        return;
    if (record_table_is_crowded(&capture->runtimes))
        runtime_records_prune(capture);
    record.id = file;
    record_table_add(&capture->runtimes, &record);
    __atomic_fetch_add(&capture->state->jits_found, 1, __ATOMIC_SEQ_CST);
}

bool runtime_record_exists(const struct capture *capture, uint64_t file)
{
    return record_table_find(&capture->runtimes, file);
}
