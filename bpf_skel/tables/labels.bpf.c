#include "tables/labels.h"
#include "tables/sides.h"

__noinline int labels_store(struct scratch *scratch)
{
    if (!scratch)
        return -1;
    const __u64 hash = scratch->labels_hash;
    const __u32 first = scratch->key.stack ? 0 : settings.layout.labels;
    const __u32 slots = scratch->key.stack ? settings.layout.labels : settings.layout.reserved;

    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        const __u32 index = first + keyed_slot(hash, attempt, slots);
        struct labels_slot *slot = labels_at(scratch->side, index);

        if (!slot)
            break;
        if (!slot->hash && !__sync_val_compare_and_swap(&slot->hash, 0, hash)) {
            slot->labels = scratch->key.labels;
            side_note_use(scratch, __sync_fetch_and_add(&side_use(scratch->side)->labels, 1),
                          settings.layout.labels);
        }
        if (slot->hash == hash)
            return (int)index;
    }
    return -1;
}
