#include "elf/gaps.h"

/* Code with frame pointers sets one up far more often than this, and other code far less. */
#define BYTES_PER_FRAME 4096
/* Shorter gaps are padding, or the few functions that the linker adds. */
#define SHORTEST_GAP 256

/* push %rbp; mov %rsp,%rbp. Or as Go had it: mov %rbp,N(%rsp); lea N(%rsp),%rbp. */
static size_t frames_set_up(const uint8_t *code, size_t size)
{
    const size_t longest = 9;
    size_t count = 0;

    for (const uint8_t *at = code; at + longest <= code + size; at++)
        count += !memcmp(at, "\x55\x48\x89\xe5", 4) || !memcmp(at, "\x55\x48\x8b\xec", 4) ||
                 (!memcmp(at, "\x48\x89\x6c\x24", 4) && !memcmp(at + 5, "\x48\x8d\x6c\x24", 4));
    return count;
}

void gaps_mark_unsure(struct builder *builder, Elf *elf)
{
    struct elf_section text;
    size_t bytes = 0, frames = 0;

    if (!section_find(elf, ".text", &text))
        return;
    builder_add_rule(builder, text.header.sh_addr, (struct unwind_rule){.kind = RULE_NONE});
    GArray *table = builder_unwind_rows(builder);
    struct unwind_row *rows = (struct unwind_row *)table->data;
    const uint64_t first = text.header.sh_offset, last = first + text.data->d_size;

    for (guint i = 0; i < table->len; i++) {
        const uint64_t start = MAX(rows[i].offset, first);
        const uint64_t end = i + 1 < table->len ? MIN(rows[i + 1].offset, last) : last;

        if (rows[i].rule == RULE_INDEX_NONE && end >= start + SHORTEST_GAP) {
            bytes += end - start;
            frames +=
                frames_set_up((const uint8_t *)text.data->d_buf + (start - first), end - start);
        }
    }
    for (guint i = 0; frames < bytes / BYTES_PER_FRAME && i < table->len; i++)
        if (rows[i].rule == RULE_INDEX_NONE)
            rows[i].rule = RULE_INDEX_UNSURE;
}
