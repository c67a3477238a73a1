#include "summary/ordering.h"

struct ranked {
    uint32_t major, minor;
    uint32_t index;
};

static int ranked_compare(const void *a, const void *b)
{
    const struct ranked *x = a, *y = b;

    return x->major != y->major ? COMPARE(x->major, y->major) : COMPARE(x->minor, y->minor);
}

static struct ranked rank_of(struct import *import, enum part table, uint32_t index)
{
    const struct dictionary *from = import->from;

    if (table == FRAMES)
        return (struct ranked){frame_at(from, index)->file, frame_at(from, index)->address, index};
    if (table == STACKS)
        return (struct ranked){stack_at(from, index)->callers,
                               import_item(import, FRAMES, stack_at(from, index)->frame), index};
    return (struct ranked){import_item(import, STACKS, key_at(from, index)->stack),
                           key_at(from, index)->task, index};
}

static GArray *table_rank(struct import *import, enum part table)
{
    const uint32_t length = dictionary_length(import->from, table);
    GArray *order = g_array_sized_new(FALSE, FALSE, sizeof(struct ranked), length);

    for (uint32_t index = 1; index < length; index++) {
        const struct ranked item = rank_of(import, table, index);

        g_array_append_val(order, item);
    }
    g_array_sort(order, ranked_compare);
    return order;
}

static void table_import(struct import *import, enum part table)
{
    g_autoptr(GArray) order = table_rank(import, table);

    for (guint i = 0; i < order->len; i++)
        import_item(import, table, g_array_index(order, struct ranked, i).index);
}

/* The recursion is as deep as a stack, which DEEPEST_STACK bounds. */
static void callees_import(struct import *import, const GArray *order, const uint32_t *firsts,
                           uint32_t callers)
{
    const struct ranked *stacks = (const struct ranked *)order->data;

    for (guint i = firsts[callers]; i < order->len && stacks[i].major == callers; i++) {
        import_item(import, STACKS, stacks[i].index);
        callees_import(import, order, firsts, stacks[i].index);
    }
}

static void stacks_import(struct import *import)
{
    g_autoptr(GArray) order = table_rank(import, STACKS);
    g_autofree uint32_t *firsts = g_new0(uint32_t, order->len + 1);

    for (guint i = order->len; i-- > 0;)
        firsts[g_array_index(order, struct ranked, i).major] = i;
    callees_import(import, order, firsts, 0);
}

void ordering_import(struct import *import)
{
    table_import(import, FRAMES);
    stacks_import(import);
    table_import(import, KEYS);
}
