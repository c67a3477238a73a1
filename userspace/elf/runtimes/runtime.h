/* Recognizes a language's runtime in a file, and describes it for the programs. */
#pragma once

#include "elf/runtimes/code.h"

/* Returns zeros if there is none. It marks the functions and rules that the builder has. */
struct runtime runtime_read(struct builder *builder, Elf *elf, struct image image,
                            const struct arch *arch);

/*
 * Each language has one of these. `function` is the one by which its runtime was recognized. It
 * fills in the version and, if that is supported, the rest but for the ID and the code's place.
 * It gives addresses as the file has them.
 */
void python_read(const struct code *code, uint64_t function, struct runtime *runtime);
void php_read(const struct code *code, uint64_t function, struct runtime *runtime);
void ruby_read(const struct code *code, uint64_t function, struct runtime *runtime);
void java_read(const struct code *code, uint64_t function, struct runtime *runtime);
void javascript_read(const struct code *code, uint64_t function, struct runtime *runtime);

/* Takes the version from text such as 8.2.1. */
void runtime_parse_version(struct runtime *runtime, struct cursor text);
