/* Finds things in a runtime's code that a stripped file does not name. */
#pragma once

#include "elf/builder.h"
#include "elf/cursor.h"
#include "elf/runtimes/references.h"
#include "elf/sections.h"

/* The builder must have the file's segments, functions and rules. */
struct code {
    struct builder *builder;
    Elf *elf;
    struct image image;
    const struct arch *arch;
    GElf_Phdr segment; /* the one that holds the runtime's code */
};

/* The first symbol that the file defines and a glob matches. Its value and size are 0 if there is
 * none. */
GElf_Sym code_symbol(const struct code *code, const char *pattern);

/* Chooses the segment by an address in it. */
bool code_choose_segment(struct code *code, uint64_t address);

/* The file's bytes from an address to the end of their segment; none if it has none. */
struct cursor code_data(const struct code *code, uint64_t address);

/* The address of the first string that is this text, or with `prefix` starts so; or 0. */
uint64_t code_find_text(const struct code *code, const char *text, bool prefix);

/* For the references from all of the segment to a range. */
struct reference_search code_search(const struct code *code, uint64_t to, uint64_t to_size);

/* What may be references from one range of code to another range: an array of struct reference. */
GArray *code_references(const struct code *code, struct symbol from, uint64_t to, uint64_t to_size);

/* Marks the rules of the function at an address, and of the cold parts that it jumps to. */
void code_mark_loop(const struct code *code, uint64_t address);

struct used_text {
    const char *text;
    enum frame_role role;
};

/* These give a role to the functions that use a string, and to those whose symbols match a glob. */
void code_mark_users(const struct code *code, const struct used_text *texts, size_t count);
void code_mark_named(const struct code *code, const char *pattern, enum frame_role role);
