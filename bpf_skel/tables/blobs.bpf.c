#include "tables/blobs.h"

SHARED_ARRAY(blob_slots, struct blob);
SHARED_ARRAY(blob_words, __u64);

static __always_inline const volatile struct blob_layout *blob_layout(enum blob_table table)
{
    return &settings.layout.blobs[at_most(table, BLOB_TABLES - 1)];
}

/* The slot that holds `id`, or else the free one where it belongs; -1 if there is neither. */
__noinline int blob_probe(__u32 side, enum blob_table table, __u64 id)
{
    const __u32 first = side * settings.layout.slots + blob_layout(table)->first_slot;
    const __u32 slots = blob_layout(table)->slots;

    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        const __u32 slot = first + hash_slot(id, attempt, slots);
        const struct blob *blob = map_at(blob_slots, slot);

        if (blob && (blob->id == id || !blob->id))
            return (int)slot;
    }
    return -1;
}

__noinline bool blob_exists(__u32 side, enum blob_table table, __u64 id)
{
    const struct blob *blob = map_at(blob_slots, blob_probe(side, table, id));

    return blob && blob->id == id;
}

struct blob_copy {
    struct scratch *scratch;
    __u32 from, to;
};

static long blob_copy_word(__u32 index, struct blob_copy *copy)
{
    __u64 *word = map_at(blob_words, copy->to + index);

    if (word)
        *word = copy->scratch->words[at_most(copy->from + index, STACK_WORDS + PATH_WORDS - 1)];
    return 0;
}

/* Points a slot at words that are already in place. A slot, once claimed, is thus never empty. */
static __always_inline bool blob_publish(__u32 side, enum blob_table table, __u64 id, __u32 start,
                                         __u32 length)
{
    for (int race = 0; race < RACES; race++) {
        struct blob *blob = map_at(blob_slots, blob_probe(side, table, id));

        if (!blob)
            return false;
        const __u64 owner = __sync_val_compare_and_swap(&blob->id, 0, id);
        if (owner == id)
            return true;
        if (owner)
            continue;
        blob->start = start;
        __sync_lock_test_and_set(&blob->length, length);
        __u32 *used = &side_use(side)->slots[at_most(table, BLOB_TABLES - 1)];
        side_note_use(side, __sync_fetch_and_add(used, 1), blob_layout(table)->slots);
        return true;
    }
    return false;
}

__noinline bool blob_store(struct scratch *scratch, enum blob_table table, __u64 id, __u32 first,
                           __u32 length)
{
    if (!scratch)
        return false;
    const __u32 side = scratch->side;
    const struct blob *blob = map_at(blob_slots, blob_probe(side, table, id));
    if (!blob)
        return false;
    if (blob->id == id || !length)
        return blob->id == id;

    __u32 *used = &side_use(side)->words[at_most(table, BLOB_TABLES - 1)];
    const __u32 words = blob_layout(table)->words;
    /* Looking first keeps the counter from running on, and wrapping, once the table is full. */
    if (*used + length > words)
        return false;
    const __u32 taken = __sync_fetch_and_add(used, length);
    side_note_use(side, taken + length, words);
    if (taken + length > words)
        return false;

    const __u32 start = blob_layout(table)->first_word + taken;
    struct blob_copy copy = {scratch, first, side * settings.layout.words + start};
    bpf_loop(length, blob_copy_word, &copy, 0);
    return blob_publish(side, table, id, start, length);
}

static long blob_load_word(__u32 index, struct blob_copy *copy)
{
    const __u64 *word = map_at(blob_words, copy->from + index);

    if (word)
        copy->scratch->words[at_most(copy->to + index, STACK_WORDS + PATH_WORDS - 1)] = *word;
    return 0;
}

__noinline __u32 blob_load(struct scratch *scratch, __u32 side, enum blob_table table, __u64 id,
                           __u32 first)
{
    const struct blob *blob = map_at(blob_slots, blob_probe(side, table, id));

    if (!scratch || !blob || blob->id != id)
        return 0;
    const __u32 length = blob->length;
    struct blob_copy copy = {scratch, side * settings.layout.words + blob->start, first};
    bpf_loop(length, blob_load_word, &copy, 0);
    return length;
}
