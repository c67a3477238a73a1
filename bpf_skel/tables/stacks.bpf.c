#include "tables/stacks.h"
#include "tables/blobs.h"

#define WORDS_WITH_THE_LEAF 8 /* at least */

/* Replaces the stack's outermost words, and the link that they may end in, by a link to them. */
__noinline bool stack_store_piece(struct scratch *scratch, __u32 linked)
{
    if (!scratch)
        return false;
    const __u32 length = STACK_PIECE_WORDS + !!linked;
    const __u64 first = at_most(scratch->length - length, STACK_WORDS - STACK_PIECE_WORDS);
    __u64 *words = &scratch->words[first];
    __u64 id = keyed_word(linked ? words[STACK_PIECE_WORDS] : 0);

#pragma nounroll
    for (__u32 i = 0; i < STACK_PIECE_WORDS; i++)
        id = keyed_mix(id, words[i]);
    id = source_id(id);
    if (!blob_store(scratch, BLOBS_STACKS, id, first, length))
        return false;
    words[0] = frame_word(FRAME_CALLERS, id);
    scratch->length = first + 1;
    return true;
}

__noinline bool stack_store(struct scratch *scratch)
{
    if (!scratch)
        return false;
    if (blob_find(scratch->side, BLOBS_STACKS, scratch->key.stack) >= 0)
        return true;
#pragma nounroll
    for (__u32 i = 0; i < STACK_PIECES && scratch->length > STACK_PIECE_WORDS + WORDS_WITH_THE_LEAF;
         i++)
        if (!stack_store_piece(scratch, i))
            return false;
    return blob_store(scratch, BLOBS_STACKS, scratch->key.stack, 0, scratch->length);
}
