#include "unwind/runtimes/text.h"

static __always_inline void text_add_by_reading(struct scratch *scratch, enum text_role role,
                                                __u64 address, __u64 length, __u32 width)
{
    struct language_walk *walk = &scratch->language;
    const __u64 unit = width + !width, whole = length * unit;
    const __u64 most = role == TEXT_FILE ? TEXT_FILE_BYTES : TEXT_NAME_BYTES;
    const __u64 bytes = at_most(whole < most ? whole : most, TEXT_FILE_BYTES);
    const __u64 first = text_next_word(scratch);
    const bool with_zero = text_ends_in_zero(walk) && (role == TEXT_FILE || whole <= most);
    __u64 *words = &scratch->words[first];

    memory_expect(scratch, length <= LONGEST_STRING);
    if (walk->failed)
        return;
    words[0] = bytes | role << 16 | width << 24 | (__u64)(whole > most) << 32;
    words[1 + bytes / 8] = 0;
    memory_read(scratch, words + 1, __builtin_offsetof(struct scratch, words) + 8 * (first + 1),
                at_most(with_zero ? bytes + unit : bytes, LONGEST_READ),
                role == TEXT_FILE ? address + whole - bytes : address);
    memory_expect(scratch, !(words[1 + bytes / 8] >> bytes % 8 * 8));

    __u64 hash = walk->hash, count = PART_WORDS(bytes);

    barrier_var(count);
#pragma nounroll
    for (__u64 i = 0; i < PART_WORDS(TEXT_FILE_BYTES) && i < count; i++)
        hash = keyed_mix(hash, words[i]);
    text_end_part(walk, role, bytes, hash);
}

__noinline int text_add(struct scratch *scratch, enum text_role role, __u64 address, __u64 length,
                        __u32 width)
{
    if (!scratch)
        return 0;
    if (text_is_at_hand(&scratch->language, address, length, width))
        text_add_at_hand(scratch, role, address, length, width);
    else
        text_add_by_reading(scratch, role, address, length, width);
    return 0;
}

__noinline int text_remember(struct scratch *scratch)
{
    if (scratch)
        hint_put(scratch, HINT_FUNCTION, text_key_in_window(scratch), scratch->language.hash,
                 scratch->language.key_more);
    return 0;
}
