/*
 * The writing end of a table of records, as include/records.h describes it. Programs read it all
 * the while; bpf_skel/tables/lookups.bpf.c has the loads that the stores here pair with.
 */
#pragma once

#include "hash.h"

#include <stdbool.h>
#include <stdint.h>

struct record_table {
    char *memory;
    size_t record_size;
    uint32_t slots, used;
    struct hash_key key;
};

/* Takes up the records that are there already. Fails with errno set. */
bool record_table_open(struct record_table *table, int map, size_t record_size, uint32_t slots,
                       struct hash_key key);
void record_table_close(struct record_table *table);

/* These two return NULL where there is no record. */
void *record_table_at(const struct record_table *table, uint32_t slot);
void *record_table_find(const struct record_table *table, uint64_t id);

/* Adds a copy, unless its ID is there. Returns the table's record; NULL if there is no room. */
void *record_table_add(struct record_table *table, const void *record);

/* Beyond this, finding a record gets slow, and it is time to drop some. */
static inline bool record_table_is_crowded(const struct record_table *table)
{
    return table->used >= table->slots / 2;
}

/* Records cannot be removed one by one: clear the table, and add those that are to stay. */
void record_table_clear(struct record_table *table);
