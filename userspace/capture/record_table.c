#include "capture/record_table.h"
#include "capture/map_memory.h"

#include <sys/mman.h>

/* A record starts with its ID. */
static uint64_t *slot_at(const struct record_table *table, uint32_t slot)
{
    return (uint64_t *)(table->memory + slot * table->record_size);
}

bool record_table_open(struct record_table *table, int map, size_t record_size, uint32_t slots,
                       struct hash_key key)
{
    char *memory = map_memory_open(map, 0, slots * record_size, PROT_READ | PROT_WRITE);

    *table = (struct record_table){memory, record_size, slots, 0, key};
    for (uint32_t i = 0; memory && i < slots; i++)
        table->used += *slot_at(table, i) != 0;
    return memory;
}

void record_table_close(struct record_table *table)
{
    map_memory_close(table->memory, table->slots * table->record_size);
}

void *record_table_at(const struct record_table *table, uint32_t slot)
{
    return *slot_at(table, slot) ? slot_at(table, slot) : NULL;
}

/* The slot that has the ID, or the free one where it belongs; or NULL. */
static uint64_t *slot_for(const struct record_table *table, uint64_t id)
{
    for (uint32_t attempt = 0; attempt < HASH_PROBES; attempt++) {
        uint64_t *slot = slot_at(table, hash_slot(table->key, id, attempt, table->slots));

        if (*slot == id || !*slot)
            return slot;
    }
    return NULL;
}

void *record_table_find(const struct record_table *table, uint64_t id)
{
    uint64_t *slot = slot_for(table, id);

    return slot && *slot ? slot : NULL;
}

void *record_table_add(struct record_table *table, const void *record)
{
    const uint64_t *words = record;
    uint64_t *slot = slot_for(table, words[0]);

    if (!slot || *slot)
        return slot;
    /* A program that sees any of these also sees that the slot's earlier ID has gone. */
    for (size_t i = 1; i < table->record_size / sizeof(*words); i++)
        __atomic_store_n(&slot[i], words[i], __ATOMIC_RELEASE);
    __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
    table->used++;
    return slot;
}

void record_table_clear(struct record_table *table)
{
    for (uint32_t i = 0; i < table->slots; i++)
        __atomic_store_n(slot_at(table, i), 0, __ATOMIC_RELAXED);
    table->used = 0;
}
