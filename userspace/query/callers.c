#include "query/callers.h"

#define SMALLEST_PART 100

struct chain {
    uint32_t stack;
    uint64_t total;
};

struct branch {
    struct chain *chains;
    guint count;
    uint64_t total;
};

struct tree {
    const struct dictionary *dictionary;
    uint64_t smallest;
    GArray *callers;
};

static int chain_compare(const void *a, const void *b, void *dictionary)
{
    return COMPARE(leaf_of(dictionary, ((const struct chain *)a)->stack)->function,
                   leaf_of(dictionary, ((const struct chain *)b)->stack)->function);
}

static int branch_compare(const void *a, const void *b)
{
    return COMPARE(((const struct branch *)b)->total, ((const struct branch *)a)->total);
}

static GArray *branches_of(const struct tree *tree, struct branch trunk)
{
    GArray *branches = g_array_new(FALSE, TRUE, sizeof(struct branch));
    void *dictionary = (void *)tree->dictionary;
    struct branch *last = NULL;

    qsort_r(trunk.chains, trunk.count, sizeof(struct chain), chain_compare, dictionary);
    for (struct chain *each = trunk.chains; each < trunk.chains + trunk.count; each++) {
        if (!each->stack)
            continue;
        if (!last || chain_compare(each, each - 1, dictionary)) {
            last = ARRAY_AT(branches, struct branch, branches->len);
            last->chains = each;
        }
        last->count++;
        last->total += each->total;
    }
    g_array_sort(branches, branch_compare);
    return branches;
}

static void tree_extend(struct tree *tree, struct branch trunk, uint32_t branching)
{
    g_autoptr(GArray) branches = branches_of(tree, trunk);
    const struct branch *all = (const struct branch *)branches->data;
    const bool forks = branches->len > 1 && all[1].total >= tree->smallest;

    for (guint i = 0; i < branches->len && all[i].total >= tree->smallest; i++) {
        const struct caller caller = {stack_at(tree->dictionary, all[i].chains->stack)->frame,
                                      branching + forks, forks, all[i].total};

        g_array_append_val(tree->callers, caller);
        for (guint j = 0; j < all[i].count; j++)
            all[i].chains[j].stack = stack_at(tree->dictionary, all[i].chains[j].stack)->callers;
        tree_extend(tree, all[i], caller.branching);
    }
}

static bool key_has_values(const struct view *view, const struct grouping *grouping,
                           const uint32_t *values, const struct view_key *place, uint32_t stack)
{
    for (uint32_t i = 0; i < grouping->length; i++)
        if (group_value(view, grouping->by[i], place, stack) != values[i])
            return false;
    return true;
}

GArray *callers_of(const struct view *view, const struct view_profile *profile,
                   const struct grouping *grouping, const uint32_t *values)
{
    struct tree tree = {&view->dictionary, 0, g_array_new(FALSE, FALSE, sizeof(struct caller))};
    g_autofree struct chain *chains = g_new(struct chain, profile->amounts->len + 1);
    struct branch trunk = {chains, 0, 0};

    for (uint32_t i = 0; i < profile->amounts->len; i++) {
        uint32_t stack = key_at(tree.dictionary, view_key_at(profile, i)->key)->stack;

        while (stack && !key_has_values(view, grouping, values, view_key_at(profile, i), stack))
            stack =
                grouping_has(grouping, BY_FUNCTION) ? stack_at(tree.dictionary, stack)->callers : 0;
        if (stack) {
            chains[trunk.count++] = (struct chain){stack, amount_at(profile, i)->total};
            trunk.total += amount_at(profile, i)->total;
        }
    }
    tree.smallest = MAX(trunk.total / SMALLEST_PART, 1);
    tree_extend(&tree, trunk, 0);
    return tree.callers;
}
