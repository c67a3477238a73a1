/* Confines the child that parses other people's files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Gives up every capability, limits memory and CPU time, and refuses all system calls but those
 * that use memory or descriptors which are already open. It cannot be undone. Files that are mapped
 * as private copies count as memory, so their size is allowed on top.
 */
bool sandbox_enter(size_t copied_bytes);
