/* The files that user space knows of, and the unwind tables that it has loaded for them. */
#pragma once

#include "rules.h"
#include "scratch.h"

#define FILE_NOT_KNOWN (~0ULL)
#define RULE_NOT_LOADED (~0U)

/* The file's known_file.table, or FILE_NOT_KNOWN. `witness` is the PID that runs it, or 0. */
__u64 known_table(__u64 file, __u32 witness);

/* The rule for an offset in a file, or RULE_NOT_LOADED. */
__u32 known_rule(struct scratch *scratch, __u64 file, __u64 offset);

#define REMEMBERED_RULES 2048

/* Half of a place's hash above its rule. A file's rules never change, so these never go stale. */
struct remembered_rules {
    __u64 entries[REMEMBERED_RULES];
};

struct recent_rules_map {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct remembered_rules);
};

__weak struct recent_rules_map recent_rules SEC(".maps");

static __always_inline __u64 place_hash(__u64 file, __u64 offset)
{
    return hash_mix(file, offset) | 1ULL << 63;
}

/* The same, if this CPU has looked it up lately. */
static __always_inline __u32 known_remembered(const struct remembered_rules *recent, __u64 file,
                                              __u64 offset)
{
    const __u64 hash = place_hash(file, offset);
    const __u64 entry = *(const volatile __u64 *)&recent->entries[hash % REMEMBERED_RULES];

    return (entry ^ hash) >> 32 ? RULE_NOT_LOADED : entry;
}
