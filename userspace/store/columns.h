/* Where the parts of a summary are in its protobuf message, for both the encoder and the decoder.
 */
#pragma once

#include "summary.pb-c.h"
#include "summary/summary.h"

static inline Stored__Table **stored_table(Stored__Summary *message, enum part table)
{
    Stored__Table **const tables[TABLES] = {
        [FILES] = &message->files, [FRAMES] = &message->frames, [STACKS] = &message->stacks,
        [TASKS] = &message->tasks, [WAITS] = &message->waits,   [KEYS] = &message->keys,
    };

    return tables[table];
}

/* What is stored for an item's column; summary.proto says how. Differences wrap around. */
static inline int32_t stored_step(const struct table *table, enum part part, uint32_t column,
                                  uint32_t item)
{
    const uint32_t value = table_at(table, item)[column];

    return (int32_t)(dictionary_column(part, column) == part
                         ? item - value
                         : value - table_at(table, item - 1)[column]);
}

/* Its inverse, once the item before is in the table. */
static inline uint32_t stored_value(const struct table *table, enum part part, uint32_t column,
                                    uint32_t item, int32_t step)
{
    return dictionary_column(part, column) == part
               ? item - (uint32_t)step
               : table_at(table, item - 1)[column] + (uint32_t)step;
}

#define AMOUNT_COLUMNS 5

struct amount_column {
    uint64_t **values;
    size_t *length;
    size_t offset; /* in struct amount */
};

static inline struct amount_column stored_amounts(Stored__Profile *profile, int column)
{
    const struct amount_column columns[AMOUNT_COLUMNS] = {
        {&profile->count, &profile->n_count, offsetof(struct amount, count)},
        {&profile->excess, &profile->n_excess, offsetof(struct amount, total)},
        {&profile->min, &profile->n_min, offsetof(struct amount, min)},
        {&profile->max, &profile->n_max, offsetof(struct amount, max)},
        {&profile->open, &profile->n_open, offsetof(struct amount, open)},
    };

    return columns[column];
}
