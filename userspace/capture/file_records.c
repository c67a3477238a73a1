#include "capture/file_records.h"
#include "base/times.h"
#include "capture/handle.h"
#include "capture/runtime_records.h"

bool file_record_is_kept(const struct capture *capture, const struct file_record *record,
                         struct keeping keeping)
{
    return record->used >= keeping.used_since ||
           (keeping.runtimes && runtime_record_exists(capture, record->id));
}

void file_records_prune(struct capture *capture, struct keeping keeping)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct file_record));

    for (uint32_t i = 0; i < FILE_RECORDS; i++) {
        const struct file_record *record = record_table_at(&capture->files, i);

        if (record && record->unwind.bits && file_record_is_kept(capture, record, keeping))
            g_array_append_vals(kept, record, 1);
    }
    record_table_clear(&capture->files);
    for (guint i = 0; i < kept->len; i++)
        record_table_add(&capture->files, &g_array_index(kept, struct file_record, i));
}

struct file_record *file_record_get(struct capture *capture, uint64_t id)
{
    struct file_record *record = record_table_find(&capture->files, id);

    if (record)
        return record;
    if (record_table_is_crowded(&capture->files))
        file_records_prune(capture, (struct keeping){INT64_MIN, true});
    return record_table_add(&capture->files, &(struct file_record){.id = id});
}

bool file_record_note(struct capture *capture, uint64_t id)
{
    const bool is_new = !record_table_find(&capture->files, id);
    struct file_record *record = file_record_get(capture, id);

    if (record)
        record->used = time_now(CLOCK_MONOTONIC);
    return is_new;
}

void file_record_request_pid(struct capture *capture, uint64_t id)
{
    struct file_record *record = file_record_get(capture, id);

    if (record)
        __atomic_store_n(&record->pid, PID_WANTED, __ATOMIC_RELAXED);
}

uint32_t file_record_take_pid(struct capture *capture, uint64_t id)
{
    struct file_record *record = record_table_find(&capture->files, id);

    if (!record || __atomic_load_n(&record->pid, __ATOMIC_RELAXED) == PID_WANTED)
        return 0;
    return __atomic_exchange_n(&record->pid, 0, __ATOMIC_RELAXED);
}

uint32_t file_record_uses(const struct capture *capture, uint64_t id)
{
    const struct file_record *record = record_table_find(&capture->files, id);

    return record ? __atomic_load_n(&record->uses, __ATOMIC_RELAXED) : 0;
}

void file_records_age(struct capture *capture)
{
    for (uint32_t i = 0; i < FILE_RECORDS; i++) {
        struct file_record *record = record_table_at(&capture->files, i);

        if (record) {
            __atomic_fetch_sub(&record->uses, record->uses - record->uses / 2, __ATOMIC_RELAXED);
            record->uses_tried /= 2;
        }
    }
}

bool file_record_take_lack(struct capture *capture, uint64_t id)
{
    struct file_record *record = record_table_find(&capture->files, id);
    const uint32_t uses = file_record_uses(capture, id);

    if (!record || record->unwind.bits || uses <= record->uses_tried ||
        uses + 1 < 2 * record->uses_tried)
        return false;
    record->uses_tried = uses;
    return true;
}
