/* The record that the programs have of each file that holds a language's runtime. */
#pragma once

#include "runtimes.h"

#include <stdbool.h>
#include <stdint.h>

struct capture;

/* Call before the file's unwind table is loaded, as the marks in that lead to it. */
void runtime_record_add(struct capture *capture, uint64_t file, const struct runtime *runtime);

bool runtime_record_exists(const struct capture *capture, uint64_t file);
