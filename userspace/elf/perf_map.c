#include "elf/perf_map.h"

#define LONGEST_LINE (LONGEST_SYMBOL + 64)

struct range {
    uint64_t start, end;
};

/* Ranges that overlap are equal, so a tree of them holds no two that do. */
static int range_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const struct range *left = a, *right = b;

    return (left->start >= right->end) - (left->end <= right->start);
}

static bool field_parse(char **text, uint64_t *value)
{
    const char *start = *text;

    *value = g_ascii_strtoull(start, text, 16);
    return *text > start && g_ascii_isspace(**text);
}

/* "START SIZE name", both in hex. */
static void line_read(struct builder *builder, GTree *taken, const char *line, size_t length)
{
    g_autofree char *copy = g_strndup(line, MIN(length, LONGEST_LINE));
    char *rest = copy;
    uint64_t start, size;

    if (!field_parse(&rest, &start) || !field_parse(&rest, &size) || start + size <= start)
        return;
    const struct range range = {start, start + size};

    if (!g_tree_lookup_node(taken, &range)) {
        g_tree_insert(taken, g_memdup2(&range, sizeof(range)), NULL);
        builder_add_symbol(builder, start, size, g_strstrip(rest), BINDING_LOCAL);
    }
}

void perf_map_read(struct builder *builder, struct image map)
{
    g_autoptr(GTree) taken = g_tree_new_full(range_compare, NULL, g_free, NULL);
    const size_t skipped = map.size - MIN(map.size, LONGEST_JIT_MAP);
    const char *text = (const char *)map.memory + skipped;

    /* What follows the last line break is still being written. */
    for (const char *end = memrchr(text, '\n', map.size - skipped), *before; end; end = before) {
        before = memrchr(text, '\n', end - text);
        const char *line = before ? before + 1 : text;

        if (before || !skipped)
            line_read(builder, taken, line, end - line);
    }
}
