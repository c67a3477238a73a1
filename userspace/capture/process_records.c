#include "capture/process_records.h"
#include "capture/handle.h"
#include "records.h"

bool process_record_note(struct capture *capture, uint64_t id)
{
    if (record_table_find(&capture->processes, id))
        return false;
    if (record_table_is_crowded(&capture->processes))
        record_table_clear(&capture->processes);
    record_table_add(&capture->processes, &(struct process_record){.id = id});
    return true;
}

void process_record_set_jit_map(struct capture *capture, uint64_t id, bool found)
{
    process_record_note(capture, id);
    struct process_record *record = record_table_find(&capture->processes, id);

    if (record && __atomic_exchange_n(&record->lacks_jit_map, !found, __ATOMIC_SEQ_CST) && found)
        __atomic_fetch_add(&capture->state->jits_found, 1, __ATOMIC_SEQ_CST);
}
