/*
 * A set of equally wide tuples of 32-bit numbers, each known by its index. Index 0 is always the
 * tuple of zeros, which stands for "none".
 */
#pragma once

#include "base/compare.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TABLE_WIDTH(type) (sizeof(type) / sizeof(uint32_t))

struct table {
    uint32_t *items;
    uint32_t width, length, capacity;
    uint32_t *slots; /* made by the first table_intern, so a table that is only read has none */
    uint32_t slot_count;
};

void table_init(struct table *table, uint32_t width);
void table_clear(struct table *table);

/* The index of `item`, which is added if it is new. Pointers into the table go stale. */
uint32_t table_intern(struct table *table, const void *item);

/* Whether a table that has interned something has `item`. */
bool table_has(const struct table *table, const void *item);

/* Adds tuples of zeros, for the caller to fill, to a table that has interned nothing. */
void table_extend(struct table *table, uint32_t more);

static inline uint32_t *table_at(const struct table *table, uint32_t index)
{
    return table->items + (size_t)index * table->width;
}

/* For an array that runs beside a table: an element, once the array has grown to hold it. */
static inline void *array_grown_to(GArray *array, guint index, size_t size)
{
    if (index >= array->len)
        g_array_set_size(array, index + 1);
    return array->data + index * size;
}

#define ARRAY_AT(array, type, index) ((type *)array_grown_to(array, index, sizeof(type)))
