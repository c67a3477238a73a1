/* addresses FILE: prints each stack of a summary: "whole" or "truncated", then FILE:ADDRESS for
 * each native user frame. */
#include "store/reader.h"
#include "summary/context.h"

#include <stdio.h>

static void stacks_print(G_GNUC_UNUSED void *nothing, struct summary *summary,
                         G_GNUC_UNUSED const GPtrArray *windows)
{
    const struct dictionary *dictionary = &summary->dictionary;

    for (uint32_t i = 1; i < dictionary_length(dictionary, KEYS); i++) {
        const struct key *key = key_at(dictionary, i);

        printf(key->truncated ? "truncated" : "whole");
        for (uint32_t at = key->stack; at; at = stack_at(dictionary, at)->callers) {
            const struct frame *frame = leaf_of(dictionary, at);

            if (frame->context == CONTEXT_USER && !frame->language)
                printf(" %s:%u", string_at(dictionary, file_at(dictionary, frame->file)->path),
                       frame->address);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    g_autoptr(reader_t) reader = reader_open(argv + argc - 1, NULL);

    return !reader ||
           !reader_visit(reader, (struct span){0, INT64_MAX / 2}, BY_OVERLAP,
                         (struct visitor){.visit = stacks_print, .wanted = WANTED_WHOLE});
}
