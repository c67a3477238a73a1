#include "tables/carry.h"
#include "locks.h"
#include "tables/blobs.h"

/* Leaves the words in the scratch, from `first` on. Returns how many; 0 if none were copied. */
static __always_inline __u32 carry_blob(struct scratch *scratch, enum blob_table table, __u64 id,
                                        __u32 first)
{
    if (!id || blob_find(scratch->side, table, id) >= 0)
        return 0;
    const __u32 length = blob_load(scratch, !scratch->side, table, id, first);
    if (length)
        blob_store(scratch, table, id, first, length);
    return length;
}

static long carry_source(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    const __u64 word = scratch->stack[at_most(index, STACK_WORDS - 1)];

    if (frame_word_type(word) == FRAME_SOURCE)
        carry_blob(scratch, BLOBS_PATHS, frame_word_value(word), STACK_WORDS);
    else if (frame_word_type(word) == FRAME_LANGUAGE)
        carry_blob(scratch, BLOBS_FUNCTIONS, frame_word_value(word), STACK_WORDS);
    return 0;
}

__noinline int carry_wait(struct scratch *scratch)
{
    struct scratch *context = scratch;

    if (!scratch || scratch->wait.rejected)
        return 0;
    const struct row_key *key = &scratch->wait.key;
    __u64 id = key->stack;

#pragma nounroll
    for (__u32 i = 0; i < STACK_PIECES && id; i++) {
        const __u32 length = carry_blob(scratch, BLOBS_STACKS, id, 0);
        const __u64 last = scratch->stack[at_most(length - 1, STACK_WORDS - 1)];

        id = length && frame_word_type(last) == FRAME_CALLERS ? frame_word_value(last) : 0;
        bpf_loop(length, carry_source, &context, 0);
    }
    carry_blob(scratch, BLOBS_PATHS, key->labels.cgroup, STACK_WORDS);
    carry_blob(scratch, BLOBS_PATHS, key->labels.program, STACK_WORDS);
    if (key->labels.lock_flags & LOCK_IN_SLAB)
        carry_blob(scratch, BLOBS_PATHS, key->labels.lock, STACK_WORDS);
    return 0;
}
