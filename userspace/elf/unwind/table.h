/* Collects a file's unwind rules in any order, and makes its table; see include/rules.h. */
#pragma once

#include "elf/index.h"

struct rule_table;

struct rule_table *rule_table_new(void);
void rule_table_free(struct rule_table *table);

/* All that follows takes addresses, and passes over those that are in no segment. */
void rule_table_add_segment(struct rule_table *table, struct segment segment);

/* From `address` on. RULE_UNSURE yields to another rule there. */
void rule_table_add(struct rule_table *table, uint64_t address, struct unwind_rule rule);

struct program {
    uint32_t length; /* it is of no use if that is beyond the operations */
    struct unwind_operation operations[LONGEST_PROGRAM - 1];
};

void program_add(struct program *program, enum opcode opcode, unsigned number, int64_t operand);

/* Returns `rule` as one that runs the program; or as unsure, if there is no room for that. */
struct unwind_rule rule_table_add_program(struct rule_table *table, const struct program *program,
                                          struct unwind_rule rule);

/* Each of the rest sorts the rows if any have been added since, so call them after those. */
struct unwind_rule rule_table_at(struct rule_table *table, uint64_t address);
void rule_table_mark(struct rule_table *table, uint64_t address, uint64_t size, uint8_t marks);

/* The stretches of a range that have no rule: struct symbol, each with its marks for a name. */
GArray *rule_table_gaps(struct rule_table *table, uint64_t address, uint64_t size);

/* Arrays of struct unwind_row and struct unwind_rule, which stay the table's. */
GArray *rule_table_rows(struct rule_table *table);
GArray *rule_table_rules(struct rule_table *table);
