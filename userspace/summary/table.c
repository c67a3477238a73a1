#include "summary/table.h"
#include "hash.h"

#include <stdbool.h>

#define LOOK_AHEAD 16

void table_init(struct table *table, uint32_t width)
{
    *table = (struct table){.width = width};
    table_extend(table, 1);
}

void table_clear(struct table *table)
{
    g_clear_pointer(&table->items, g_free);
    g_clear_pointer(&table->slots, g_free);
}

void table_extend(struct table *table, uint32_t more)
{
    table->capacity = table->length + more;
    table->items = g_renew(uint32_t, table->items, (size_t)table->capacity * table->width);
    memset(table_at(table, table->length), 0, (size_t)more * table->width * sizeof(uint32_t));
    table->length = table->capacity;
}

static bool items_are_equal(const uint32_t *first, const uint32_t *second, uint32_t width)
{
    uint32_t difference = 0;

    for (uint32_t i = 0; i < width; i++)
        difference |= first[i] ^ second[i];
    return !difference;
}

static uint64_t item_hash(const struct table *table, const uint32_t *item)
{
    uint64_t hash = HASH_SEED;

    for (uint32_t i = 0; i < table->width; i++)
        hash = (hash ^ item[i]) * 0x9e3779b97f4a7c15 + (hash >> 32);
    return hash_mix(hash, 0);
}

/*
 * A slot holds an index plus one, or 0 if it is free. The bits above that have part of the hash, as
 * to compare with another item would be a cache miss.
 */
static uint32_t slot_tag(const struct table *table, uint64_t hash)
{
    return (hash >> 32) & ~(table->slot_count - 1);
}

static uint32_t *table_probe(const struct table *table, const uint32_t *item, uint64_t hash)
{
    const uint32_t mask = table->slot_count - 1, tag = slot_tag(table, hash);

    for (;; hash++) {
        uint32_t *slot = &table->slots[hash & mask];

        if (!*slot || ((*slot & ~mask) == tag &&
                       items_are_equal(table_at(table, (*slot & mask) - 1), item, table->width)))
            return slot;
    }
}

static void table_grow(struct table *table)
{
    table->capacity = 1U << g_bit_storage(MAX(table->length, 8));
    table->items = g_renew(uint32_t, table->items, (size_t)table->capacity * table->width);
    table->slot_count = 2 * table->capacity;
    g_free(table->slots);
    table->slots = g_new0(uint32_t, table->slot_count);
    for (uint32_t i = table->length; i-- > 0;) {
        const uint64_t hash = item_hash(table, table_at(table, i));

        if (i >= LOOK_AHEAD)
            __builtin_prefetch(&table->slots[item_hash(table, table_at(table, i - LOOK_AHEAD)) &
                                             (table->slot_count - 1)]);
        *table_probe(table, table_at(table, i), hash) = slot_tag(table, hash) | (i + 1);
    }
}

uint32_t table_intern(struct table *table, const void *item)
{
    if (table->length == table->capacity)
        table_grow(table);

    const uint64_t hash = item_hash(table, item);
    uint32_t *slot = table_probe(table, item, hash);

    if (!*slot) {
        memcpy(table_at(table, table->length), item, table->width * sizeof(uint32_t));
        *slot = slot_tag(table, hash) | ++table->length;
    }
    return (*slot & (table->slot_count - 1)) - 1;
}

bool table_has(const struct table *table, const void *item)
{
    return *table_probe(table, item, item_hash(table, item));
}
