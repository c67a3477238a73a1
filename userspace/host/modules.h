/*
 * When the kernel's modules were loaded. A module's addresses get reused once it has gone, so a
 * window may name only the code of those that have been there since it started.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A number that is at least that of every module loaded so far, and below that of any later one. */
uint64_t modules_newest(void);

/* Whether it is loaded, and was when modules_newest gave `newest`. `name` is in brackets. */
bool modules_had(const char *name, uint64_t newest);
