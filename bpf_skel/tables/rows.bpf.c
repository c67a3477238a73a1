/*
 * The row table is open-addressed, and a slot is claimed by compare-and-swap on its hash. The
 * kernel's own hash maps take locks, which the interrupted code might hold. Only the hash and the
 * sum are shared between CPUs: user space reads the rest once all programs have finished.
 */
#include "tables/rows.h"
#include "tables/paths.h"
#include "tables/sides.h"
#include "tables/stacks.h"

/* From this count on, each CPU gets a row of its own for the key, and only reads the first. */
#define HOT_ROW 4096

/* A failed swap means that someone else raised it, so few tries are ever needed. */
__noinline int row_raise(__u64 *maximum, __u64 value)
{
    for (int race = 0; maximum && race < 16 * RACES; race++) {
        const __u64 seen = LOAD_ONCE(*maximum);

        if (seen >= value || __sync_val_compare_and_swap(maximum, seen, value) == seen)
            break;
    }
    return 0;
}

/* Also leaves the hash of the labels in the scratch. */
static __always_inline __u64 row_hash(struct scratch *scratch)
{
    scratch->labels_hash = labels_hash(&scratch->key.labels);
    return keyed_mix(keyed_mix(scratch->labels_hash, scratch->key.stack), scratch->key.leaf) | 1;
}

static __always_inline __u64 row_own_hash(__u64 hash)
{
    return keyed_mix(hash, bpf_get_smp_processor_id()) | 1;
}

/* The slot that holds `hash`, or else the free one where it belongs; -1 if there is neither. */
__noinline int row_probe(const struct scratch *scratch, __u64 hash)
{
    const volatile struct layout *layout = &settings.layout;

    if (!scratch)
        return -1;
    const __u32 side_start = scratch->side * (layout->rows + layout->reserved);
    const __u32 first = side_start + (scratch->key.stack ? 0 : layout->rows);
    const __u32 slots = scratch->key.stack ? layout->rows : layout->reserved;

    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        const __u32 slot = first + keyed_slot(hash, attempt, slots);
        const struct row *row = map_at(rows, slot);

        if (row && (row->hash == hash || !row->hash))
            return (int)slot;
    }
    return -1;
}

/* Finds the row, or makes it. With `complete`, its key is there on return whoever made it. */
static __always_inline __u32 row_claim(struct scratch *scratch, __u64 hash, bool complete)
{
    const __u32 side = scratch->side;

#pragma nounroll
    for (int race = 0; race < RACES; race++) {
        const int index = row_probe(scratch, hash);
        struct row *row = map_at(rows, index);

        if (!row || (row->hash == hash && !complete))
            return index;
        const __u64 id = scratch->key.stack;
        const int stack = id ? blob_find(side, BLOBS_STACKS, id) : 0;
        const int labels = stack < 0 ? -1 : labels_store(scratch);

        if (labels < 0)
            break;
        const __u64 owner = __sync_val_compare_and_swap(&row->hash, 0, hash);

        if (owner && owner != hash)
            continue;
        row->leaf = scratch->key.leaf;
        row->stack = id ? 1 + stack - side * settings.layout.slots : 0;
        row->labels = labels;
        if (!owner)
            side_note_use(scratch, __sync_fetch_and_add(&side_use(side)->rows, 1),
                          settings.layout.rows);
        return index;
    }
    return NO_ROW;
}

__noinline int row_claim_own(struct scratch *scratch)
{
    if (!scratch)
        return NO_ROW;
    const __u32 index = row_claim(scratch, row_own_hash(row_hash(scratch)), true);
    const struct row *row = map_at(rows, index);
    struct labels_slot *slot = row ? labels_at(scratch->side, row->labels) : NULL;

    /* Another program may have claimed them, and not yet have written them. */
    if (slot)
        slot->labels = scratch->key.labels;
    return index;
}

/* Returns false if there is no such row. */
static __always_inline bool row_count_in(struct scratch *scratch, __u32 index)
{
    struct row *row = map_at(rows, index);

    scratch->row = index;
    if (!row)
        return false;
    struct row *own =
        row->sum.count >= HOT_ROW && scratch->key.stack && !side_use(scratch->side)->filling
            ? map_at(rows, row_claim(scratch, row_own_hash(row->hash), false))
            : NULL;

    row_add(own ? &own->sum : &row->sum, &scratch->sum);
    if (scratch->degraded && scratch->sum.count)
        counters_add_degraded(scratch->side, scratch->key.labels.profile,
                              row_gravest_cause(scratch), scratch->sum.count);
    return true;
}

static __always_inline bool row_claim_and_count(struct scratch *scratch)
{
    return row_count_in(scratch, row_claim(scratch, row_hash(scratch), false));
}

__noinline int row_count(struct scratch *scratch)
{
    if (!scratch || (scratch->key.stack && row_claim_and_count(scratch)))
        return 0;
    if (scratch->key.stack || !(scratch->degraded >> DEGRADED_NO_WALK & 1))
        scratch->degraded |= 1 << DEGRADED_NO_STACK;
    scratch->key.stack = 0;
    scratch->key.leaf = 0;
    scratch->key.labels.flags |= ROW_TRUNCATED;
    if (row_claim_and_count(scratch))
        return 0;

    struct counters *own = counters_of(scratch->side, scratch->key.labels.profile);

    if (own) {
        row_add(&own->last, &scratch->sum);
        __sync_fetch_and_add(&own->degraded[DEGRADED_NO_PROCESS], scratch->sum.count);
    }
    return 0;
}

__noinline int row_count_sample(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const __u64 hash = row_hash(scratch);
    const __u32 index = scratch->key.stack ? row_probe(scratch, hash) : NO_ROW;
    const struct row *row = map_at(rows, index);

    if (row && row->hash == hash)
        return row_count_in(scratch, index);
    if (row)
        stack_store(scratch);
    path_note_task(scratch);
    return row_count(scratch);
}
