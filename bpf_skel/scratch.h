/* Working memory for one event: too large for the BPF stack, so it is borrowed from a map. */
#pragma once

#include "filter.h"
#include "keyed.h"
#include "profiles/command_line_state.h"
#include "stack.h"
#include "tables/counters.h"
#include "tables/processes.h"
#include "tables/wait.h"
#include "unwind/runtimes/state.h"
#include "unwind/walk_state.h"
#include "wakeup.h"

/* A component is copied before the length is checked, so one more must fit. */
#define PATH_WORDS ((sizeof(struct path_head) + PATH_BYTES + NAME_BYTES) / 8)
#define SCRATCH_WORDS (STACK_WORDS + PATH_WORDS)

/* What every sample uses comes first, so that it takes few cache lines. */
struct scratch {
    __u32 busy;
    __u32 side;
    __u32 degraded;     /* bits from enum degraded */
    __u32 pid;          /* the real one, even where the labels have none */
    __u32 tgid;         /* that in the first namespace */
    __u32 row;          /* where the event was counted; or NO_ROW */
    __u32 needs_wakeup; /* user space is to be woken once the event is done */

    struct scale scale;       /* of a wait */
    __u32 walk_is_on_account; /* of the wait's kind, and not on that for walks */

    __u32 length; /* words of the stack so far */
    __u32 frames; /* how many of them are frames */
    __u64 source; /* the last FRAME_SOURCE among them */

    __u64 cgroup; /* the task's, as a kernel address */
    struct row_key key;
    struct sum sum;    /* what to add to the key's row */
    __u64 labels_hash; /* of the key's */

    struct walk_state walk;

    /* Blobs are copied from `words`, whichever of the two they were built as. */
    union {
        __u64 words[SCRATCH_WORDS];
        struct {
            __u64 stack[STACK_WORDS];
            struct path_head path;
            char path_text[PATH_BYTES + NAME_BYTES];
        };
        /* For what has no stack. */
        struct {
            __u64 task;
            struct command_line command_line;
            struct process_info new_process;
            struct memory_reading memory_before, memory_now;
        };
    };
    __u32 copy_from, copy_to, copy_length; /* where a blob is being copied */
    __u64 dentry, mount;                   /* how far a path has been followed */

    struct facts facts;
    struct wait wait;
    struct pt_regs saved_registers; /* of a task that may be gone */
    struct language_walk language;
} __attribute__((aligned(64)));

/* Task, softirq, interrupt and NMI can each have an event under way on one CPU. */
#define SCRATCH_LEVELS 4

CPU_ARRAY(scratches, struct scratch, SCRATCH_LEVELS);

/* Makes it ready for another event on the same side. */
static __always_inline void scratch_reset(struct scratch *scratch)
{
    scratch->degraded = 0;
    scratch->scale = SCALE_EXACT;
    scratch->walk_is_on_account = false;
    scratch->length = 0;
    scratch->frames = 0;
    scratch->source = 0;
    scratch->walk.copied_from = 0;
    scratch->language.phase = PHASE_UNKNOWN;
    scratch->language.is_new = false;
    scratch->language.entry.sp = 0;
}

/* Returns NULL if all levels are taken, which preempted programs can bring about. */
static __always_inline struct scratch *scratch_try(void)
{
    for (__u32 level = 0; level < SCRATCH_LEVELS; level++) {
        struct scratch *scratch = cpu_array_at(scratches, level);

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
        counters_add_lost(side, profile, LOST_RECURSION, 1);
    return scratch;
}

static __always_inline void scratch_release(struct scratch *scratch)
{
    if (scratch->needs_wakeup) {
        scratch->needs_wakeup = false;
        wakeup_send();
    }
    STORE_RELEASE(scratch->busy, 0); /* pairs with the swap in scratch_try */
}
