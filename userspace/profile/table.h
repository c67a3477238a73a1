/*
 * A set of equally wide tuples of 32-bit numbers, each known by its index. Index 0 is always the
 * tuple of zeros, which stands for "none".
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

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

/* Gives a fresh table `length` tuples of zeros, for the caller to fill. */
void table_resize(struct table *table, uint32_t length);

static inline uint32_t *table_at(const struct table *table, uint32_t index)
{
    return table->items + (size_t)index * table->width;
}
