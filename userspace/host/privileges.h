/* Capabilities: those that loading needs, and the few that are kept afterwards. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/capability.h>

#define ALL_PRIVILEGES UINT64_MAX
#define PRIVILEGE(capability) (UINT64_C(1) << (capability))

bool privilege_is_held(cap_value_t capability);

/* Makes a capability effective or not, if it is permitted. Returns whether it was effective. */
bool privilege_raise(cap_value_t capability, bool effective);

/* Fails, with the remedy, if programs cannot be loaded. */
bool privileges_suffice(GError **error);

/* What it takes to go on replacing files in a directory: nothing, if it is our own. */
uint64_t privileges_for_directory(const char *path);

/* Gives up for good all but `kept`. */
bool privileges_keep_only(uint64_t kept, GError **error);

/* Gives up for good all but `extra` and what cuts and naming use. CAP_SYS_ADMIN is left lowered. */
bool privileges_drop(uint64_t extra, GError **error);
