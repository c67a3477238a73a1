#include "unwind/user_stack.h"

__noinline __u64 user_stack_refill(struct walk_state *walk, __u64 address)
{
    const __u64 page = 1ULL << PAGE_SHIFT;
    __u64 word = UNKNOWN_VALUE;

    if (!walk || address % sizeof(word))
        return UNKNOWN_VALUE;
    if (!walk->copied_from) {
        /* The next page may not be there. */
        const __u64 bytes = at_most(page - address % page, sizeof(walk->buffer));

        walk->buffered_words = 0;
        if (!settings.user_memory || bpf_probe_read_user(walk->buffer, bytes, (void *)address))
            return UNKNOWN_VALUE;
        walk->buffered = address;
        walk->buffered_words = bytes / sizeof(word);
        return walk->buffer[0];
    }
    const struct stack_copy *copy = map_at(stack_copies, 0);
    const __u64 offset = address - (walk->copied_from & ~1ULL);

    if (copy && offset < copy->bytes)
        bpf_probe_read_kernel(&word, sizeof(word),
                              copy->memory + at_most(offset, sizeof(copy->memory)));
    return word;
}
