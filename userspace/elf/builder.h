/* Collects what a reader finds in a file, in any order, and writes it out as an index. */
#pragma once

#include "elf/index.h"

#define LONGEST_NAME 4096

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
void builder_add_symbol(struct builder *builder, uint64_t address, uint64_t size, const char *name,
                        enum binding binding);
/* To SECTION_FUNCTIONS or SECTION_LOCKING. */
void builder_add_range(struct builder *builder, enum section section, uint64_t address,
                       uint64_t size);

/* From `address` on, whose segment must have been added. RULE_NONE yields to another rule there. */
void builder_add_rule(struct builder *builder, uint64_t address, struct unwind_rule rule);

/* Every file's rules start with these two, which are nothing but their kind. */
enum {
    RULE_INDEX_NONE,
    RULE_INDEX_UNSURE
};

/* The rows so far, in order, for the caller to change: an array of struct unwind_row. */
GArray *builder_unwind_rows(struct builder *builder);

/* Once all functions and rules have been added. These two give zeros where there is none. */
struct symbol builder_function_at(struct builder *builder, uint64_t address);
struct unwind_rule builder_rule_at(struct builder *builder, uint64_t address);
void builder_mark_rules(struct builder *builder, uint64_t address, uint64_t size, uint8_t marks);

/* Gives a rule to the longest stretch that has none. Returns that, by its offset in the file. */
struct symbol builder_fill_longest_gap(struct builder *builder, struct unwind_rule rule);

void builder_set_runtime(struct builder *builder, const struct runtime *runtime);
void builder_add_role(struct builder *builder, struct symbol function, enum frame_role role);

/* C++ and both of Rust's schemes; NULL for any other name. The caller frees it. */
char *name_demangled(const char *name);

/* It demangles the names, which is parsing too: call it only in the sandbox. */
GBytes *builder_finish(struct builder *builder, uint64_t id);
