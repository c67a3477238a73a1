/*
 * What all programs share: the settings, the state, the active side and the wake-up bell.
 *
 * Functions that are not static are checked by the verifier once and on their own, which keeps
 * loading fast. It cannot assume that their pointer arguments are valid, hence the null checks.
 * Calls can nest only eight deep, loop callbacks included, so the others are inlined.
 *
 * Before 6.7 the verifier follows only a bpf_loop callback's first round, and removes the branches
 * that this cannot take. So what a callback both changes and tests must be in a map, whose content
 * the verifier does not follow, and not on the stack.
 */
#pragma once

#include "control.h"
#include "hash.h"
#include "kernel_read.h"
#include "kernel_types.h"

#define NAME_BYTES 256

/* How often to try again when another CPU takes a free slot first. */
#define RACES 4

extern const volatile struct settings settings;
extern struct state state;

/* The side to count on. Ask once per event: a cut waits for programs that use the old answer. */
static __always_inline __u32 side_active(void)
{
    return *(volatile __u32 *)&state.counted_side & 1;
}

/* Folds in the string at a kernel address, as name_hash in user space does. */
__u64 name_hash(__u64 hash, __u64 name);

/* Wakes user space, if it is listening. Safe in any context. */
int bell_ring(void);

static __always_inline struct side_use *side_use(__u32 side)
{
    return side ? &state.sides[1].use : &state.sides[0].use;
}

static __always_inline __u64 side_sequence(__u32 side)
{
    return side ? state.sides[1].sequence : state.sides[0].sequence;
}

/* Notes that a table of `size` has reached `used`, and asks for an early cut if it is filling. */
static __always_inline void side_note_use(__u32 side, __u32 used, __u32 size)
{
    struct side_use *use = side_use(side);

    if (!use->filling && (__u64)used * 10 >= (__u64)size * 7) {
        use->filling = 1;
        bell_ring();
    }
}

/* Keeps `value` within [0, limit] in a way that the compiler cannot hide from the verifier. */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
    asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "i"(limit));
    return value;
}

static __always_inline const volatile struct profile_settings *profile_settings(__u32 profile)
{
    return &settings.profiles[at_most(profile, PROFILES - 1)];
}

/* An array map that user space sizes before loading, and maps into its memory. */
#define SHARED_ARRAY_TYPE(tag, value_type) \
    struct tag {                           \
        __uint(type, BPF_MAP_TYPE_ARRAY);  \
        __uint(map_flags, BPF_F_MMAPABLE); \
        __uint(max_entries, 1);            \
        __type(key, __u32);                \
        __type(value, value_type);         \
    }
#define SHARED_ARRAY(name, value_type) SHARED_ARRAY_TYPE(, value_type) name SEC(".maps")

#define map_at(map, index)                  \
    ({                                      \
        __u32 key_ = (index);               \
        bpf_map_lookup_elem(&(map), &key_); \
    })
