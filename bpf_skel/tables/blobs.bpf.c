#include "tables/blobs.h"
#include "tables/sides.h"

SHARED_ARRAY(blob_words, __u64);

__noinline int blob_probe(__u32 side, enum blob_table table, __u64 id)
{
    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        const __u32 slot = blob_slot(side, table, id, attempt);
        const struct blob *blob = map_at(blob_slots, slot);

        if (blob && (blob->id == id || !blob->id))
            return (int)slot;
    }
    return -1;
}

/* Takes room for `length` words. Returns where it starts among the side's, or -1. */
__noinline int blob_reserve(struct scratch *scratch, enum blob_table table, __u32 length)
{
    if (!scratch)
        return -1;
    __u32 *used = &side_use(scratch->side)->words[at_most(table, BLOB_TABLES - 1)];
    const __u32 words = blob_layout(table)->words;

    /* Looking first keeps the counter from running on, and wrapping, once the table is full. */
    if (*used + length > words)
        return -1;
    const __u32 taken = __sync_fetch_and_add(used, length);

    side_note_use(scratch, taken + length, words);
    return taken + length > words ? -1 : (int)(blob_layout(table)->first_word + taken);
}

static long blob_store_words(__u32 step, struct scratch **context)
{
    struct scratch *scratch = *context;

#pragma nounroll
    for (__u32 i = 0; i < STEPS_PER_CALLBACK; i++) {
        const __u32 index = step * STEPS_PER_CALLBACK + i;
        __u64 *word = map_at(blob_words, scratch->copy_to + index);

        if (!word || index >= scratch->copy_length)
            return 1;
        *word = scratch->words[at_most(scratch->copy_from + index, SCRATCH_WORDS - 1)];
    }
    return 0;
}

/* Points a slot at the words that were just copied. A slot, once claimed, is thus never empty. */
__noinline bool blob_publish(struct scratch *scratch, enum blob_table table, __u64 id, __u32 length)
{
    for (__u32 attempt = 0; scratch && attempt < HASH_PROBES; attempt++) {
        struct blob *blob = map_at(blob_slots, blob_slot(scratch->side, table, id, attempt));

        if (!blob)
            break;
        if (!blob->id && !__sync_val_compare_and_swap(&blob->id, 0, id)) {
            __u32 *used = &side_use(scratch->side)->slots[at_most(table, BLOB_TABLES - 1)];

            blob->start = scratch->copy_to - scratch->side * settings.layout.words;
            STORE_RELEASE(blob->length, length); /* pairs with blob_load, and with snapshot.c */
            side_note_use(scratch, __sync_fetch_and_add(used, 1), blob_layout(table)->slots);
            return true;
        }
        if (blob->id == id)
            return true;
    }
    return false;
}

__noinline bool blob_store(struct scratch *scratch, enum blob_table table, __u64 id, __u32 first,
                           __u32 length)
{
    struct scratch *context = scratch;

    if (!scratch)
        return false;
    scratch->copy_from = first;
    const struct blob *blob = map_at(blob_slots, blob_probe(scratch->side, table, id));

    if (!blob || blob->id == id)
        return blob != NULL;
    const int start = blob_reserve(scratch, table, length);

    if (start < 0)
        return false;
    scratch->copy_to = scratch->side * settings.layout.words + start;
    scratch->copy_length = length;
    bpf_loop(CALLBACKS_FOR(length), blob_store_words, &context, 0);
    return blob_publish(scratch, table, id, length);
}

static long blob_load_word(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    const __u64 *word = map_at(blob_words, scratch->copy_from + index);

    if (word)
        scratch->words[at_most(scratch->copy_to + index, SCRATCH_WORDS - 1)] = *word;
    return 0;
}

__noinline __u32 blob_load(struct scratch *scratch, __u32 side, enum blob_table table, __u64 id,
                           __u32 first)
{
    const struct blob *blob = map_at(blob_slots, blob_probe(side, table, id));
    struct scratch *context = scratch;

    if (!scratch || !blob || blob->id != id)
        return 0;
    const __u32 length = LOAD_ACQUIRE(blob->length); /* pairs with blob_publish */

    scratch->copy_from = side * settings.layout.words + blob->start;
    scratch->copy_to = first;
    bpf_loop(length, blob_load_word, &context, 0);
    return length;
}
