/*
 * Code that enters and leaves the running kernel: modules and BPF programs. Its addresses get
 * reused, so a window may name only the code that was there from its start until now.
 */
#pragma once

#include "summary/snapshot.h"

/* A number that is at least that of every module loaded so far, and below that of any later one. */
uint64_t generated_newest_module(void);

/* `name` is in brackets, as kallsyms has it. */
bool generated_module_lasted(const struct snapshot *snapshot, const char *name);

/* The BPF function at an address, or NULL. Its name is empty if it came during the window. */
const struct generated_code *generated_function(const struct snapshot *snapshot, uint64_t address);

/* Runs the iterator over BPF programs. Returns an array of struct generated_code, by address. */
GArray *generated_list(int program, const struct side *side);
