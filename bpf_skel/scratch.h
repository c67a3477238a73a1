/* Working memory for one event: too large for the BPF stack, so it is borrowed from a map. */
#pragma once

#include "filter.h"
#include "globals.h"
#include "stack.h"
#include "tables/rows.h"
#include "tables/wait.h"
#include "unwind/arch.h"
#include "unwind/mappings.h"

#define RECENT_MAPPINGS 4
/* One read of the user stack costs about the same for this much as for one word. */
#define GLIMPSE_WORDS 64
/* A component is copied before the length is checked, so one more must fit. */
#define PATH_WORDS ((sizeof(struct path_head) + PATH_BYTES + NAME_BYTES) / 8)

struct bisection {
    __u32 first, count, offset;
};

struct scratch {
    __u32 busy;
    __u32 side;
    __u32 degraded; /* bits from enum degraded */
    __u32 pid;      /* the real one, even where the key has none */
    struct facts facts;
    struct row_key key;
    struct sum sum; /* what to add to the key's row */
    struct wait wait;
    __u64 cgroup; /* the task's, as a kernel address */

    __u32 length; /* words of the stack so far */
    __u32 frames; /* how many of them are frames */

    __u32 mappings_found, current; /* the one that the last frame was in */
    __u32 unhashed;                /* how many words came before the user's, which are in `hash` */
    __u64 hash;
    __u64 file; /* the last file named in the stack */

    __u64 task, mm;    /* whose user stack is walked */
    __u64 copied_from; /* if not 0, the user stack is read from a copy of the memory there */
    struct registers registers; /* of the frame that the walk has reached */
    __u64 generation;           /* of the process and window that `recent` is of, or 0 */
    struct mapping recent[RECENT_MAPPINGS];
    struct bisection bisection;
    __u64 glimpsed, glimpse_words; /* the part of the user stack that was read last */
    __u64 glimpse[GLIMPSE_WORDS];

    __u64 dentry, mount; /* how far a path has been followed */

    /* Blobs are copied from `words`, whichever of the two they were built as. */
    union {
        __u64 words[STACK_WORDS + PATH_WORDS];
        struct {
            __u64 stack[STACK_WORDS];
            struct path_head path;
            char path_text[PATH_BYTES + NAME_BYTES];
        };
    };
};

/* Task, softirq, interrupt and NMI can each have an event under way on one CPU. */
#define SCRATCH_LEVELS 4

struct scratch_map {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SCRATCH_LEVELS);
    __type(key, __u32);
    __type(value, struct scratch);
};
__weak struct scratch_map scratches SEC(".maps");

/* Makes it ready for another event on the same side. */
static __always_inline void scratch_reset(struct scratch *scratch)
{
    scratch->degraded = 0;
    scratch->length = 0;
    scratch->frames = 0;
    scratch->unhashed = STACK_WORDS;
    scratch->hash = HASH_SEED;
    scratch->copied_from = 0;
}

/* Returns NULL if all levels are taken, which preempted programs can bring about. */
static __always_inline struct scratch *scratch_try(void)
{
    for (__u32 level = 0; level < SCRATCH_LEVELS; level++) {
        struct scratch *scratch = map_at(scratches, level);

        if (scratch && !__sync_val_compare_and_swap(&scratch->busy, 0, 1)) {
            scratch_reset(scratch);
            return scratch;
        }
    }
    return NULL;
}

/* The same for an event, which is counted as lost if there is none. */
static __always_inline struct scratch *scratch_take(__u32 side, __u32 profile)
{
    struct scratch *scratch = scratch_try();

    if (scratch)
        scratch->side = side;
    else
        row_count_lost(side, profile, LOST_RECURSION, 1);
    return scratch;
}

static __always_inline void scratch_release(struct scratch *scratch)
{
    barrier();
    scratch->busy = 0;
}
