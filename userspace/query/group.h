/* Turns one profile of a view into the rows to print. */
#pragma once

#include "query/view.h"

enum order {
    ORDER_TOTAL,
    ORDER_COUNT,
    ORDER_MAX,
    ORDER_AVERAGE,
    ORDER_INCLUSIVE,
    ORDER_TIME,    /* oldest first, then by total */
    ORDER_LONGEST, /* as ORDER_MAX, but waits that are still open count too */
};

struct result_row {
    uint32_t values[FIELDS]; /* in the grouping's order */
    struct amount amount;
    uint64_t inclusive;         /* by function: the total of the stacks that hold it anywhere */
    uint64_t longest_inclusive; /* and their longest wait */
    bool estimated;             /* in part, at least */
};

/* Returns -1 with a usage error. */
int order_find(const char *name, GError **error);

/*
 * An array of struct result_row, largest first, and in an order that depends only on their content.
 * By function it also has the functions that only call others, with no amount of their own.
 */
GArray *group_rows(const struct view *view, const struct view_profile *profile,
                   const struct grouping *grouping, enum order order);

/* A row's value for a field. The fields of a frame are those of `stack`'s leaf. */
uint32_t group_value(const struct view *view, enum field_id field, const struct view_key *place,
                     uint32_t stack);

/* Names by their text, and times by the clock. */
int group_compare_values(const struct view *view, enum field_id field, uint32_t a, uint32_t b);

/* As field_text. */
const char *group_text(const struct view *view, enum field_id field, uint32_t value);
