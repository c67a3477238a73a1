/* Capabilities: those that loading needs, and the few that are kept afterwards. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/capability.h>

#define PRIVILEGE(capability) (UINT64_C(1) << (capability))

bool privilege_is_held(cap_value_t capability);

/* Fails, with the remedy, if programs cannot be loaded. */
bool privileges_suffice(GError **error);

/* What it takes to go on replacing files in a directory: nothing, if it is our own. */
uint64_t privileges_for_directory(const char *path);

/* Gives up for good all but `extra` and what cuts and naming use. */
bool privileges_drop(uint64_t extra, GError **error);
