/*
 * The row table is open-addressed, and a slot is claimed by compare-and-swap on its hash. The
 * kernel's own hash maps take locks, which the interrupted code might hold.
 */
#include "tables/rows.h"
#include "tables/blobs.h"
#include "tables/paths.h"

/* From this count on, each CPU gets a row of its own for the key, and only reads the first. */
#define HOT_ROW 4096

static __always_inline __u64 row_hash(const struct row_key *key, bool own)
{
    const __u64 *words = (const __u64 *)key;
    __u64 hash = own ? hash_mix(HASH_SEED, bpf_get_smp_processor_id()) : HASH_SEED;

    for (__u32 i = 0; i < sizeof(*key) / sizeof(*words); i++)
        hash = hash_mix(hash, words[i]);
    return hash | 1;
}

/* A failed swap means that someone else raised it, so few tries are ever needed. */
__noinline int maximum_raise(__u64 *maximum, __u64 value)
{
    for (int race = 0; maximum && race < 16 * RACES; race++) {
        const __u64 seen = *(volatile __u64 *)maximum;

        if (seen >= value || __sync_val_compare_and_swap(maximum, seen, value) == seen)
            break;
    }
    return 0;
}

/* The slot that holds `hash`, or else the free one where it belongs; -1 if there is neither. */
__noinline int row_probe(__u32 side, __u64 hash, bool reserved)
{
    const volatile struct layout *layout = &settings.layout;
    const __u32 first = side * (layout->rows + layout->reserved) + (reserved ? layout->rows : 0);
    const __u32 slots = reserved ? layout->reserved : layout->rows;

    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        const __u32 slot = first + hash_slot(hash, attempt, slots);
        const struct row *row = map_at(rows, slot);

        if (row && (row->hash == hash || !row->hash))
            return (int)slot;
    }
    return -1;
}

__noinline int row_claim(struct scratch *scratch, bool own)
{
    if (!scratch)
        return NO_ROW;
    const __u64 hash = row_hash(&scratch->key, own);
    const __u64 stack = scratch->key.stack;
    const __u32 side = scratch->side;

    for (int race = 0; race < RACES; race++) {
        const int index = row_probe(side, hash, !stack);
        struct row *row = map_at(rows, index);

        if (!row)
            break;
        /* A row that exists has its stack and cgroup stored, so most events touch neither. */
        if (!row->hash) {
            if (stack && !blob_store(scratch, BLOBS_STACKS, stack, 0, scratch->length))
                break;
            path_note_cgroup(scratch);
            if (!__sync_val_compare_and_swap(&row->hash, 0, hash)) {
                row->key = scratch->key;
                side_note_use(side, __sync_fetch_and_add(&side_use(side)->rows, 1),
                              settings.layout.rows);
            }
        }
        if (row->hash == hash)
            return index;
    }
    return NO_ROW;
}

/* Returns false if there is no room. */
static __always_inline bool row_add(struct scratch *scratch)
{
    struct row *row = map_at(rows, row_claim(scratch, false));

    if (!row)
        return false;
    struct row *own =
        row->sum.count >= HOT_ROW && scratch->key.stack && !side_use(scratch->side)->filling
            ? map_at(rows, row_claim(scratch, true))
            : NULL;

    sum_add(own ? &own->sum : &row->sum, &scratch->sum);
    return true;
}

/* The profile's last slot always has room. */
static __always_inline int row_count_last(const struct scratch *scratch)
{
    struct tally *tally = tally_of(scratch->side, scratch->key.profile);

    if (tally) {
        sum_add(&tally->last, &scratch->sum);
        __sync_fetch_and_add(&tally->degraded[DEGRADED_NO_PROCESS], scratch->sum.count);
    }
    return 0;
}

/* An event is degraded for one cause at most, the gravest, so that the counters can be added. */
static __always_inline void row_count_degraded(const struct scratch *scratch)
{
    struct tally *tally = tally_of(scratch->side, scratch->key.profile);

    for (int cause = 0; tally && cause < DEGRADED_CAUSES; cause++) {
        if (scratch->degraded >> cause & 1) {
            __sync_fetch_and_add(&tally->degraded[cause], 1);
            return;
        }
    }
}

__noinline int row_count(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    const bool had_stack = scratch->key.stack;

    if (!had_stack || !row_add(scratch)) {
        scratch->key.stack = 0;
        scratch->key.leaf = 0;
        scratch->key.flags |= ROW_TRUNCATED;
        if (had_stack || !(scratch->degraded >> DEGRADED_NO_WALK & 1))
            scratch->degraded |= 1 << DEGRADED_NO_STACK;
        if (!row_add(scratch))
            return row_count_last(scratch);
    }
    if (scratch->degraded && scratch->sum.count)
        row_count_degraded(scratch);
    return 0;
}

__noinline int row_count_lost(__u32 side, __u32 profile, enum lost cause, __u64 events)
{
    struct tally *tally = tally_of(side, profile);

    if (tally)
        __sync_fetch_and_add(&tally->lost[at_most(cause, LOST_CAUSES - 1)], events);
    return 0;
}
