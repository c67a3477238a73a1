/* Collects what a reader finds in a file, in any order, and writes it out as an index. */
#pragma once

#include "elf/index.h"
#include "elf/names.h"
#include "elf/unwind/table.h"

/* Of several names for one address, an exported one is preferred. */
enum binding {
    BINDING_EXPORTED,
    BINDING_LOCAL,
    BINDING_MARKER /* a linker's label for the start of a section */
};

typedef struct builder builder_t;

struct builder *builder_new(void);
void builder_free(struct builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(builder_t, builder_free)

void builder_set_build_id(struct builder *builder, const char *hex);
void builder_set_stamp(struct builder *builder, uint64_t stamp);
void builder_add_segment(struct builder *builder, struct segment segment, const char *name);
/* One without a size gets that of the function that starts there, if there is one. */
void builder_add_symbol(struct builder *builder, uint64_t address, uint64_t size, const char *name,
                        enum binding binding);
/* To SECTION_FUNCTIONS or SECTION_LOCKING. */
void builder_add_range(struct builder *builder, enum section section, uint64_t address,
                       uint64_t size);

/* An address at which a function is known to start. The second gives the first from there
 * on, or UINT64_MAX. */
void builder_add_entry(struct builder *builder, uint64_t address);
uint64_t builder_next_entry(struct builder *builder, uint64_t address);

/* It has the builder's segments, and stays the builder's. */
struct rule_table *builder_rules(struct builder *builder);

/* Once all functions have been added. Zeros where there is none. */
struct symbol builder_function_at(struct builder *builder, uint64_t address);

/* The struct symbol that holds an address, in an array of them that is in order; or NULL. */
const struct symbol *range_find(GArray *ranges, uint64_t address);

void builder_set_runtime(struct builder *builder, const struct runtime *runtime);
void builder_add_role(struct builder *builder, struct symbol function, enum frame_role role);

/* It demangles the names, which is parsing too: call it only in the sandbox. */
GBytes *builder_finish(struct builder *builder, uint64_t id);
