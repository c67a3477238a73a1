/*
 * User space may be rearranging a table. It stores a record's ID last, with a release that each
 * acquire here pairs with, and clears the ID before it reuses a slot. So a field is the record's
 * own if the ID is there both before and after it is read.
 */
#include "tables/lookups.h"
#include "keyed.h"

#define MOST_USES (1U << 30)

SHARED_ARRAY(file_records, struct file_record);
SHARED_ARRAY(process_records, struct process_record);
SHARED_ARRAY(runtime_records, struct runtime);

static __always_inline int lookup_in(void *table, __u32 slots, __u64 id)
{
    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        __u32 slot = keyed_slot(id, attempt, slots);
        const __u64 *record = bpf_map_lookup_elem(table, &slot);
        const __u64 found = record ? LOAD_ACQUIRE(*record) : 0;

        if (!found)
            break;
        if (found == id)
            return (int)slot;
    }
    return -1;
}

__noinline int lookup_file(__u64 id)
{
    return lookup_in(&file_records, FILE_RECORDS, id);
}

__noinline int lookup_process(__u64 id)
{
    return lookup_in(&process_records, PROCESS_RECORDS, id);
}

__noinline __u64 lookup_unwind_table(__u64 file)
{
    const struct file_record *record =
        map_at(file_records, lookup_in(&file_records, FILE_RECORDS, file));
    const __u64 table = record ? LOAD_ACQUIRE(record->unwind.bits) : 0;

    return record && LOAD_ONCE(record->id) == file ? table : 0;
}

__noinline bool lookup_lacks_jit_map(__u64 process)
{
    const struct process_record *record =
        map_at(process_records, lookup_in(&process_records, PROCESS_RECORDS, process));

    return record && LOAD_ACQUIRE(record->lacks_jit_map) && LOAD_ONCE(record->id) == process;
}

__noinline bool lookup_runtime(__u64 file, struct runtime *out)
{
    const __u64 *record =
        map_at(runtime_records, lookup_in(&runtime_records, RUNTIME_RECORDS, file));

    if (!record || !out)
        return false;
#pragma unroll
    for (__u32 i = 0; i < sizeof(*out) / sizeof(*record); i++)
        ((__u64 *)out)[i] = LOAD_ACQUIRE(record[i]);
    return LOAD_ONCE(*record) == file;
}

__noinline int lookup_add_uses(__u64 file, __u32 uses)
{
    struct file_record *record = map_at(file_records, lookup_file(file));

    if (record && record->uses < MOST_USES)
        __sync_fetch_and_add(&record->uses, uses);
    return 0;
}

__noinline bool lookup_note_lack(__u64 file, __u32 pid)
{
    struct file_record *record = map_at(file_records, lookup_file(file));

    if (!record)
        return false;
    const __u32 uses = record->uses < MOST_USES ? __sync_fetch_and_add(&record->uses, 1) : ~0U;

    if (pid && LOAD_ONCE(record->pid) == PID_WANTED &&
        __sync_val_compare_and_swap(&record->pid, PID_WANTED, pid) == PID_WANTED)
        return true;
    return !(uses & (uses - 1));
}
