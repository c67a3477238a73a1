#include "unwind/rule_lookup.h"

#define BISECTION_STEPS 32

SHARED_ARRAY(known_files, struct known_file);

struct chunk_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct unwind_chunk));
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, CHUNKS);
    __type(key, __u32);
    __array(values, struct chunk_map);
} chunks SEC(".maps");

__noinline __u64 known_table(__u64 file, __u32 witness)
{
    for (__u32 attempt = 0; attempt < HASH_PROBES; attempt++) {
        volatile struct known_file *known =
            map_at(known_files, hash_slot(file, attempt, KNOWN_FILES));

        if (!known || !known->id)
            break;
        if (known->id == file) {
            const __u64 table = known->table;

            if (table == TABLE_WITNESS && witness &&
                __sync_val_compare_and_swap(&known->table, table, table | witness) == table)
                bell_ring();
            /* User space may be rearranging them. */
            return known->id == file && !(table & TABLE_WITNESS) ? table : 0;
        }
    }
    return FILE_NOT_KNOWN;
}

static __always_inline const struct unwind_row *row_at(__u32 index)
{
    void *map = map_at(chunks, index / CHUNK_ROWS);
    __u32 zero = 0;
    const struct unwind_chunk *chunk = map ? bpf_map_lookup_elem(map, &zero) : NULL;

    return chunk ? &chunk->rows[index % CHUNK_ROWS] : NULL;
}

static long rule_bisect(__u32 step, struct scratch **context)
{
    struct bisection *search = &(*context)->bisection;
    const __u32 half = search->count / 2;
    const struct unwind_row *row = half ? row_at(search->first + half) : NULL;

    if (!row)
        return 1;
    if (row->offset <= search->offset)
        search->first += half;
    search->count -= half;
    return 0;
}

__noinline __u32 known_rule(struct scratch *scratch, __u64 file, __u64 offset)
{
    struct remembered_rules *recent = map_at(recent_rules, 0);
    const __u64 hash = place_hash(file, offset);

    if (!scratch || !recent || offset >> 32)
        return RULE_NONE;
    const __u32 remembered = known_remembered(recent, file, offset);

    if (remembered != RULE_NOT_LOADED)
        return remembered;

    const __u64 table = known_table(file, scratch->pid);
    if (!table || table == FILE_NOT_KNOWN)
        return RULE_NOT_LOADED;
    struct scratch *context = scratch;
    scratch->bisection = (struct bisection){.first = table >> 32, .count = table, .offset = offset};
    bpf_loop(BISECTION_STEPS, rule_bisect, &context, 0);
    const struct unwind_row *row =
        scratch->bisection.count == 1 ? row_at(scratch->bisection.first) : NULL;
    const __u32 rule = row && row->offset <= offset ? row->rule : RULE_NONE;
    *(volatile __u64 *)&recent->entries[hash % REMEMBERED_RULES] = hash >> 32 << 32 | rule;
    return rule;
}
