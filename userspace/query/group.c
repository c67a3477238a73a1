#include "query/group.h"
#include "base/spelling.h"

struct grouper {
    const struct view *view;
    const struct grouping *grouping;
    enum order order;
    struct table values;
    GArray *groups;   /* group i has the values with index i + 1 */
    GArray *last_key; /* per group, so that a recursive function counts once per stack */
};

int order_find(const char *name, GError **error)
{
    static const char *const names[] = {
        [ORDER_TOTAL] = "total", [ORDER_COUNT] = "count",         [ORDER_MAX] = "max",
        [ORDER_AVERAGE] = "avg", [ORDER_INCLUSIVE] = "inclusive",
    };

    return SPELLING_FIND(name, "order", names, error);
}

const char *group_text(const struct view *view, enum field_id field, uint32_t value)
{
    return field_text(&view->dictionary, field, value);
}

uint32_t group_value(const struct view *view, enum field_id id, const struct view_key *place,
                     uint32_t stack)
{
    if (fields[id].table == FROM_WINDOW)
        return id == BY_HOST ? place->host : place->time;
    return field_value(&view->dictionary, view->derived, id, place->key, stack);
}

static uint32_t group_find(struct grouper *grouper, const struct view_key *place, uint32_t stack)
{
    const uint32_t length = grouper->grouping->length;
    uint32_t values[FIELDS];

    for (uint32_t i = 0; i < length; i++)
        values[i] = group_value(grouper->view, grouper->grouping->by[i], place, stack);
    const uint32_t index = grouping_number(&grouper->values, values);

    if (index == grouper->groups->len) {
        g_array_set_size(grouper->groups, index + 1);
        g_array_set_size(grouper->last_key, index + 1);
        memcpy(g_array_index(grouper->groups, struct result_row, index).values, values,
               length * sizeof(*values));
    }
    return index;
}

static void group_add_inclusive(struct grouper *grouper, const struct view_key *place,
                                uint32_t mark, const struct amount *amount)
{
    const struct dictionary *dictionary = &grouper->view->dictionary;
    uint32_t stack = key_at(dictionary, place->key)->stack;

    do {
        const uint32_t index = group_find(grouper, place, stack);
        uint32_t *last = &g_array_index(grouper->last_key, uint32_t, index);

        struct result_row *row = &g_array_index(grouper->groups, struct result_row, index);

        if (*last != mark)
            row->inclusive += amount->total;
        row->longest_inclusive = MAX(row->longest_inclusive, amount_longest(amount));
        row->estimated |= key_at(dictionary, place->key)->estimated != 0;
        *last = mark;
        stack = stack_at(dictionary, stack)->callers;
    } while (stack);
}

static int stack_compare(const struct dictionary *dictionary, uint32_t a, uint32_t b)
{
    int order = 0;

    for (; a != b && !order;
         a = stack_at(dictionary, a)->callers, b = stack_at(dictionary, b)->callers) {
        const struct frame *left = leaf_of(dictionary, a), *right = leaf_of(dictionary, b);

        order =
            strcmp(string_at(dictionary, left->function), string_at(dictionary, right->function));
        if (!order)
            order = strcmp(string_at(dictionary, file_at(dictionary, left->file)->path),
                           string_at(dictionary, file_at(dictionary, right->file)->path));
        if (!order)
            order = COMPARE(left->context, right->context);
        if (!order)
            order = COMPARE(left->line, right->line);
    }
    return order;
}

int group_compare_values(const struct view *view, enum field_id field, uint32_t a, uint32_t b)
{
    switch (fields[field].type) {
    case FIELD_TEXT:
    case FIELD_NAME:
        return strcmp(string_at(&view->dictionary, a), string_at(&view->dictionary, b));
    case FIELD_STACK:
        return stack_compare(&view->dictionary, a, b);
    case FIELD_TIME:
        return COMPARE(view_time(view, a), view_time(view, b));
    default:
        return COMPARE(a, b);
    }
}

static uint64_t group_rank(const struct grouper *grouper, const struct result_row *group)
{
    switch (grouper->order) {
    case ORDER_COUNT:
        return group->amount.count;
    case ORDER_MAX:
        return group->amount.max;
    case ORDER_LONGEST:
        return amount_longest(&group->amount);
    case ORDER_AVERAGE:
        return amount_average(&group->amount);
    case ORDER_INCLUSIVE:
        return group->inclusive;
    case ORDER_TIME:
        return INT64_MAX -
               view_time(grouper->view, group->values[grouping_find(grouper->grouping, BY_TIME)]);
    default:
        return group->amount.total;
    }
}

static int group_compare(const void *a, const void *b, void *context)
{
    const struct grouper *grouper = context;
    const struct result_row *left = a, *right = b;
    int order = COMPARE(group_rank(grouper, right), group_rank(grouper, left));

    if (!order)
        order = COMPARE(right->amount.total, left->amount.total);
    if (!order)
        order = COMPARE(right->inclusive, left->inclusive);
    for (uint32_t i = 0; !order && i < grouper->grouping->length; i++)
        order = group_compare_values(grouper->view, grouper->grouping->by[i], left->values[i],
                                     right->values[i]);
    return order;
}

GArray *group_rows(const struct view *view, const struct view_profile *profile,
                   const struct grouping *grouping, enum order order)
{
    struct grouper grouper = {.view = view,
                              .grouping = grouping,
                              .order = order,
                              .groups = g_array_new(FALSE, TRUE, sizeof(struct result_row)),
                              .last_key = g_array_new(FALSE, TRUE, sizeof(uint32_t))};
    const bool inclusive = grouping_has(grouping, BY_FUNCTION);

    table_init(&grouper.values, grouping->length + 1);
    for (uint32_t i = 0; i < profile->amounts->len; i++) {
        const struct view_key *place = view_key_at(profile, i);
        const struct amount *amount = amount_at(profile, i);

        if (amount_is_empty(amount))
            continue;
        const uint32_t own =
            group_find(&grouper, place, key_at(&view->dictionary, place->key)->stack);
        struct result_row *row = &g_array_index(grouper.groups, struct result_row, own);

        amount_add(&row->amount, amount);
        row->estimated |= key_at(&view->dictionary, place->key)->estimated != 0;
        if (inclusive)
            group_add_inclusive(&grouper, place, i + 1, amount);
    }
    g_array_sort_with_data(grouper.groups, group_compare, &grouper);
    table_clear(&grouper.values);
    g_array_unref(grouper.last_key);
    return grouper.groups;
}
