/*
 * Loads files' unwind tables into the kernel. They take memory as they are loaded, within what
 * --max-memory leaves, and give it back when they go unused.
 */
#pragma once

#include "rules.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct capture;

/* A table as an index has it. Nothing in it is trusted. */
struct unwind_source {
    const struct unwind_row *rows;
    size_t row_count;
    const struct unwind_rule *rules;
    size_t rule_count;
};

/* The bytes that all of them together may take. */
void unwind_tables_set_room(struct capture *capture, uint64_t room);

bool unwind_table_is_loaded(const struct capture *capture, uint64_t file);

/* Evicts tables that are used less, if it must. If there is still no room, the file goes without.
 */
void unwind_table_load(struct capture *capture, uint64_t file, const struct unwind_source *source);

/* Call once per window, after its files have been noted in their records. */
void unwind_tables_evict_unused(struct capture *capture);
