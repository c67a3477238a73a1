/* Confines the child that parses other people's files. */
#pragma once

#include <stdbool.h>

/*
 * Gives up every capability, limits memory and CPU time, and refuses all system calls but those
 * that use memory or descriptors which are already open. It cannot be undone.
 */
bool sandbox_enter(void);
